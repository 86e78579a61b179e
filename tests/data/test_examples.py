import numpy as np
import pytest

from sekf_transfer.data import Run, Scaling, Windows, batches, split_runs, thin
from sekf_transfer.errors import InputError


def counting_runs(*lengths):
    """Runs whose state and input name their own sample: 1000 * run + position."""
    counts = [1000.0 * run + np.arange(length) for run, length in enumerate(lengths)]
    return [Run(count, count[:, None].copy(), -count[:, None]) for count in counts]


def targets_of(runs, horizon):
    if not runs:
        return set()
    found = (b.targets[b.importance > 0] for b in batches(Windows(runs, horizon), 7))
    return {value for values in found for value in values}


@pytest.mark.parametrize("seed", range(20))
def test_a_split_makes_each_sample_a_target_in_exactly_one_part(seed):
    rng = np.random.default_rng(seed)
    runs, horizon = counting_runs(*rng.integers(1, 40, 4)), int(rng.integers(1, 30))
    head, tail = (targets_of(part, horizon) for part in split_runs(runs, rng.uniform()))
    assert not head & tail
    assert head | tail == {value for run in runs for value in run.time[1:]}


def test_windows_line_up_states_with_the_inputs_before_them():
    batch = next(batches(Windows(counting_runs(5, 3), 3)))
    np.testing.assert_array_equal(batch.inputs[0][:, 0], [0, 1, 1000])
    np.testing.assert_array_equal(batch.inputs[1][:2, :, 0], [[0, -1, -2], [-1, -2, -3]])
    np.testing.assert_array_equal(batch.targets[..., 0], [[1, 2, 3], [2, 3, 4], [1001, 1002, 0]])
    np.testing.assert_array_equal(batch.importance[2, :, 0], [1, 1, 0])


def test_a_missing_value_is_neither_a_start_nor_a_target():
    runs = counting_runs(6)
    runs[0].states[2] = np.nan
    windows = Windows(runs, 2)
    assert list(windows.starts) == [0, 1, 3]
    assert targets_of(runs, 2) == {1, 3, 4, 5}
    assert list(thin(windows, 2).starts) == [0, 3]


def test_scaling_is_blind_to_units_and_survives_constant_columns():
    values = np.random.default_rng(0).normal(5, 1, (50, 1)) * [1e-4, 1e3, 1e-14] + [0, 0, 23.1]
    scaling = Scaling.fit(values)
    scaled = scaling.standardise(values)
    np.testing.assert_allclose(scaled[:, 0], scaled[:, 1], atol=1e-6)
    np.testing.assert_allclose(scaled.std(axis=0), [1, 1, 0], atol=1e-6)
    np.testing.assert_allclose(scaling.restore(scaled), values, rtol=1e-6)


@pytest.mark.parametrize("shape", [(), (5, 1), (2, 5)])
def test_one_column_is_never_spread_over_several(shape):
    with pytest.raises(InputError, match="2 columns"):
        Scaling.fit(np.eye(2)).standardise(np.zeros(shape))
