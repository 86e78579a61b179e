"""The stream is causal, prompt, and indifferent to how its bytes arrive."""

import io
import tracemalloc
from itertools import count, islice

import numpy as np
import pandas as pd
import pytest

from sekf_transfer.errors import InputError
from sekf_transfer.logs import read_log, stream_log


class Pipe(io.BufferedIOBase):
    """Hands over one piece of text at a time, and counts them."""

    def __init__(self, pieces):
        self.pieces, self.taken = iter(pieces), 0

    def read1(self, size=-1):
        self.taken += 1
        return next(self.pieces, "").encode()


def table(samples):
    """Columns: time, state, input, held, restart."""
    return np.array([np.hstack(sample) for sample in samples])


def noisy(step, seed=0, n=120):
    rng = np.random.default_rng(seed)
    times = step * (np.arange(n) + np.r_[0, rng.uniform(-0.02, 0.02, n - 1)])
    values = {"t": times, "T1": rng.normal(40, 5, n), "Q1": rng.uniform(0, 100, n)}
    return pd.DataFrame(values).round(3)


def test_at_the_model_s_pace_it_equals_the_whole_log(model):
    frame = pd.concat([noisy(10).drop(index=[7, *range(40, 60)]), noisy(10, seed=1)])
    samples, log = table(stream_log(frame, model)), read_log(frame, model=model)
    whole = log.to_frame()
    np.testing.assert_array_equal(samples[:, 1:3], whole[["T1", "Q1"]])
    np.testing.assert_array_equal(samples[:, 4], whole["run"].diff() != 0)
    np.testing.assert_array_equal(samples[:, 3], whole.groupby("run")["Q1"].shift())
    np.testing.assert_allclose(samples[:, 0], whole["time"], atol=0.5)


@pytest.mark.parametrize("step", [1, 3, 7, 15])
def test_other_paces_give_held_means_and_states_without_lag(step, model, ramp):
    frame = ramp(np.arange(0, 421, step))
    frame["Q1"] = np.random.default_rng(0).uniform(0, 100, len(frame))
    time, state, _, held, _ = table(stream_log(frame, model)).T
    np.testing.assert_allclose(
        held[1:], np.repeat(frame["Q1"], step)[:420].values.reshape(-1, 10).mean(1)
    )
    known = np.isfinite(state)
    assert known.mean() > (0.6 if step > 10 else 0.99)
    np.testing.assert_allclose(state[known], 20 + time[known] / 10)


@pytest.mark.parametrize("step", [1, 3, 10, 25])
def test_later_rows_change_no_earlier_sample(step, model):
    frame, moment = noisy(step), 100
    changed = frame.copy()
    changed.loc[frame["t"] > moment + 0.5, ["T1", "Q1"]] += 9
    first, second = table(stream_log(frame, model)), table(stream_log(changed, model))
    np.testing.assert_array_equal(first[:11], second[:11])
    assert first[10, 0] == moment
    assert not np.array_equal(first[11:], second[11:], equal_nan=True)


def test_a_sample_comes_as_soon_as_its_row_and_equals_the_file_s(model, save):
    text = "Unit 7\n" + noisy(10, n=20).to_csv(index=False, lineterminator="\r\n")
    pipe, samples = Pipe(text.splitlines(keepends=True)), []
    for k, sample in enumerate(stream_log(pipe, model)):
        assert pipe.taken == k + 3
        samples.append(sample)
    np.testing.assert_array_equal(table(samples), table(stream_log(save(text), model)))
    assert len(samples) == 20


def test_a_logger_that_runs_slightly_slow_keeps_its_readings(model):
    frame = noisy(10).assign(t=10.07 * np.arange(120))
    np.testing.assert_array_equal(table(stream_log(frame, model))[:, 1], frame["T1"])


def test_start_stop_and_a_lapse_of_the_input(model, ramp):
    frame, notes = ramp(10 * np.arange(60)), []
    frame.loc[20:39, "Q1"] = np.nan
    samples = table(stream_log(frame, model, start="1min", stop=450, notify=notes.append))
    assert samples[:, 0].tolist() == [*range(60, 250, 10), *range(400, 460, 10)]
    assert samples[samples[:, 4] == 1, 0].tolist() == [60, 400]
    assert any("Q1 is unknown" in note for note in notes)


@pytest.mark.parametrize(
    ("times", "message"),
    [
        (np.arange(30) * 1000, "--time-unit"),
        (np.arange(30) / 3600, "--time-unit"),
        (np.arange(90) // 6 * 60, "--time none"),
        (np.arange(30, 0, -1) * 10, "oldest row first"),
    ],
)
def test_a_misunderstood_clock_is_refused(times, message, model, ramp):
    with pytest.raises(InputError, match=message):
        list(stream_log(ramp(times), model))


def test_memory_does_not_grow(model):
    blocks = ("".join(f"{5 * (200 * b + k)},20,5\n" for k in range(200)) for b in count())
    samples = stream_log(Pipe(blocks), model, names=["t", "T1", "Q1"])
    next(samples)
    tracemalloc.start()
    used = []
    for _ in range(3):
        assert sum(1 for _ in islice(samples, 2000)) == 2000
        used.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert used[2] - used[0] < 100_000  # keeping each row would take ten times that
