import numpy as np
import pytest

from sekf_transfer.data import Pairs, Run
from sekf_transfer.errors import InputError
from sekf_transfer.study.datasets import cut, fit_scalings, load_data, save_data, training_split
from sekf_transfer.study.seeds import generator


def counting_runs(*lengths):
    """Runs whose one state is the sample's number."""
    numbers = np.split(np.arange(float(sum(lengths))), np.cumsum(lengths)[:-1])
    return [Run(10 * n, n[:, None], -n[:, None]) for n in numbers]


def targets(windows):
    batch = windows.batch(np.arange(len(windows)))
    return set(batch.targets[batch.importance > 0])


def test_cutting_counts_on_through_runs_and_keeps_them_apart():
    pieces = cut(counting_runs(3, 4, 5, 2), 4, 9)
    assert [list(run.states[:, 0]) for run in pieces] == [[4, 5, 6], [7, 8]]


def test_ten_examples_leave_one_to_validate_on():
    numbers = np.arange(50.0)[:, None]
    train, validation = training_split(Pairs(numbers, numbers), 10, 0.1, horizon=1)
    assert list(train.inputs[:, 0]) == list(range(9))
    assert list(validation.inputs[:, 0]) == [9]


def test_half_an_hour_validates_on_one_short_window():
    train, validation = training_split(counting_runs(1000), 180, 0.1, horizon=60)
    assert (len(validation), validation.horizon, train.horizon) == (1, 18, 60)
    assert targets(train) == set(range(1, 162))
    assert targets(validation) == set(range(162, 180))


def test_a_split_without_windows_is_refused():
    (run,) = counting_runs(100)
    run.states[85:] = np.nan
    with pytest.raises(InputError, match="0 to validate on"):
        training_split([run], 100, 0.1, horizon=5)


def test_runs_survive_a_file(tmp_path):
    runs = counting_runs(3, 1, 5)
    runs[2].states[2] = np.nan
    save_data(runs, tmp_path / "runs.npz")
    for before, after in zip(runs, load_data(tmp_path / "runs.npz"), strict=True):
        np.testing.assert_equal(vars(before), vars(after))


def test_outputs_of_pairs_share_one_scale():
    values = np.random.default_rng(0).normal(size=(100, 3)) * [1, 10, 100]
    outputs, inputs = fit_scalings(Pairs(values, values))
    np.testing.assert_allclose(outputs.scale, [values.std()] * 3)
    np.testing.assert_allclose(inputs.scale, values.std(axis=0))


def test_streams_differ_by_seed_and_identity_alone():
    identities = [(1, "a", 1), (2, "a", 1), (1, "a", 2), (1, "a1"), (1, "", "a1")]
    assert len({generator(*identity).random() for identity in identities}) == len(identities)
    assert generator(1, "a", 1).random() == generator(1, "a", "1").random()
