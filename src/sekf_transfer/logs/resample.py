"""From rows at any times to samples at even ones. Times here are in periods, from sample 0."""

from collections.abc import Sequence

import numpy as np

from sekf_transfer.data import Array


def snapped(times: Array, tolerance: float) -> Array:
    """Move the times that are within `tolerance` of a sample's onto it."""
    nearest = np.rint(times)
    return np.where(np.abs(times - nearest) <= tolerance, nearest, times)


def line_at_zero(n: Array, x: Array, xx: Array, y: Array, xy: Array) -> tuple[Array, Array]:
    """The least-squares line's value at x = 0, and its variance in units of one reading's.

    From the sums n, Σx, Σx², Σy and Σxy. Unlike a mean, it has no lag when the readings lie to
    one side. The variance is infinite or NaN where they do not determine a line.
    """
    with np.errstate(divide="ignore", invalid="ignore"):
        spread = n * xx - x * x
        spread = np.where(spread > 1e-9 * n * xx, spread, 0)
        return (xx * y - x * xy) / spread, xx / spread


def sample_state(times: Array, values: Array, n_samples: int, reach: float) -> Array:
    """One state at samples 0 to n_samples - 1, from values[rows] at increasing times[rows].

    A line through the readings within half a period, where that is less noisy than one reading.
    Elsewhere the reading at that time, or one interpolated between readings at most `reach`
    apart, or NaN.
    """
    known = ~np.isnan(values)
    if not known.all():
        times, values = times[known], values[known]
    if not len(times):
        return np.full(n_samples, np.nan)
    times, values = _merge_repeats(times, values)
    grid = np.arange(n_samples, dtype=np.float64)
    samples = np.interp(grid, times, values, left=np.nan, right=np.nan)
    after = np.minimum(np.searchsorted(times, grid), len(times) - 1)
    samples[(times[after] != grid) & (times[after] - times[after - 1] > reach)] = np.nan
    nearest = np.floor(times + 0.5)
    if (nearest[1:] == nearest[:-1]).any():
        x = times - nearest
        terms = (np.ones_like(x), x, x * x, values, x * values)
        sums = _sums(nearest, terms, n_samples)
        fitted, variance = line_at_zero(*sums)
        samples = np.where(variance < 1 - 1e-9, fitted, samples)
    return samples


def _merge_repeats(times: Array, values: Array) -> tuple[Array, Array]:
    new = np.r_[True, times[1:] > times[:-1]]
    if new.all():
        return times, values
    first = np.flatnonzero(new)
    return times[first], np.add.reduceat(values, first) / np.diff(first, append=len(times))


def sample_input(times: Array, values: Array, n_samples: int) -> Array:
    """The mean from each sample to the next of an input that holds values[i] from times[i] on.

    Each change within a period counts for the part of the period that is left, so an input that
    changes only at samples comes through exactly.
    """
    at_sample = values[np.searchsorted(times, np.arange(n_samples), side="right") - 1]
    changes = np.flatnonzero(values[1:] != values[:-1]) + 1
    when, size = times[changes], values[changes] - values[changes - 1]
    (within,) = _sums(np.floor(when), [size * (np.ceil(when) - when)], n_samples)
    return at_sample + within


def _sums(samples: Array, terms: Sequence[Array], n_samples: int) -> Array:
    """[len(terms), n_samples]: each term summed by the sorted `samples`, which may lie outside."""
    sums = np.zeros((len(terms), n_samples))
    first, end = np.searchsorted(samples, [0, n_samples])
    if first < end:
        samples = samples[first:end]
        starts = np.flatnonzero(np.r_[True, samples[1:] != samples[:-1]])
        totals = [np.add.reduceat(term[first:end], starts) for term in terms]
        sums[:, samples[starts].astype(np.intp)] = totals
    return sums
