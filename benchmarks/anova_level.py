"""How often the split-plot ANOVA rejects a true null at 5 %: `python -m benchmarks.anova_level`.

Each case simulates log outcomes[block, init, optimizer, size].
"""

from collections.abc import Callable

import numpy as np

from sekf_transfer.analysis.anova import Term, Test, split_plot_anova
from sekf_transfer.data import Array

SHAPE = (2, 3, 5)
DEVIATION = np.pi / np.sqrt(6)  # of the logarithm of an exponential variable

Case = Callable[[np.random.Generator, int], Array]


def skewed(rng: np.random.Generator, blocks: int) -> Array:
    """Skewed noise"""
    return np.log(rng.exponential(size=(blocks, *SHAPE))) + rng.normal(size=(blocks, 1, 1, 1))


def shared_noise(rng: np.random.Generator, blocks: int) -> Array:
    """Also noise shared by a block and size"""
    return skewed(rng, blocks) + 3 * rng.normal(size=(blocks, 1, 1, 5))


def large_main_effects(rng: np.random.Generator, blocks: int) -> Array:
    """Large main effects of init and size"""
    return skewed(rng, blocks) + 20 * np.arange(5) + 20 * np.arange(2)[:, None, None]


def noisy_cell(rng: np.random.Generator, blocks: int) -> Array:
    """One cell 30 times noisier, even as a logarithm"""
    outcomes = skewed(rng, blocks)
    outcomes[:, 1, 2, 0] += 30 * DEVIATION * rng.normal(size=blocks)
    return outcomes


def skewed_noisy_cell(rng: np.random.Generator, blocks: int) -> Array:
    """The same, and that cell's noise is skewed"""
    outcomes = skewed(rng, blocks)
    outcomes[:, 1, 2, 0] += 30 * (np.log(rng.exponential(size=blocks)) + np.euler_gamma)
    return outcomes


def rejection_rates(
    case: Case,
    blocks: int,
    *,
    studies: int,
    analysis: Callable[..., dict[Term, Test]] = split_plot_anova,
) -> dict[Term, float]:
    """By term, without the main effects that the case plants."""
    rng = np.random.default_rng(5)
    # 39 permutations give an exact 5 % level, as 4,999 do.
    runs = [analysis(case(rng, blocks), rng, permutations=39) for _ in range(studies)]
    planted = [(0,), (2,)] if case is large_main_effects else []
    terms = [term for term in runs[0] if term not in planted]
    return {term: float(np.mean([run[term].p <= 0.05 for run in runs])) for term in terms}


def main() -> None:
    print("| Null data | 80 blocks | 5 blocks |\n|---|---|---|")
    for case in (skewed, shared_noise, large_main_effects, noisy_cell, skewed_noisy_cell):
        rates = [rejection_rates(case, blocks, studies=2000).values() for blocks in (80, 5)]
        ranges = (f"{100 * min(rate):.1f}–{100 * max(rate):.1f} %" for rate in rates)
        print(f"| {case.__doc__} | {' | '.join(ranges)} |", flush=True)


if __name__ == "__main__":
    main()
