import pkgutil
from dataclasses import replace

import numpy as np
import pytest
from matplotlib.text import Text

from sekf_transfer.analysis import style
from sekf_transfer.analysis.figures import OF_TRIALS, curves, example, predictions, strips, weights
from sekf_transfer.analysis.figures.showcase import Showcase
from sekf_transfer.data import Scaling
from sekf_transfer.models import MLP, Model
from sekf_transfer.systems.spring import SPRING

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")

SMALLEST = {"targets": ["t"], "inits": ["retrain"], "optimizers": ["sekf"], "sizes": [10]}


@pytest.fixture(autouse=True)
def _styled():
    with style.styled():
        yield


def texts(figure):
    figure.draw_without_rendering()
    return "\n".join(text.get_text() for text in figure.findobj(Text))


@pytest.mark.parametrize("name", OF_TRIALS)
def test_one_trial_or_only_failures_can_be_drawn_and_are_called_emulated(make_experiment, name):
    lone = make_experiment(**SMALLEST, replicates=1, origin="emulated", system_label=r"$\oven$")
    failed = make_experiment("kiln", **SMALLEST, replicates=2, status="diverged")
    draw = pkgutil.resolve_name(f"sekf_transfer.analysis.figures.{OF_TRIALS[name].drawn_by}")
    shown = texts(draw([lone, failed]))
    assert r"$\oven$ (emulated)" in shown
    assert "Kiln (simulated), 2 failed" in shown
    assert "mathdefault" not in shown


def test_figure_2_shows_means_and_errors_between_blocks(make_experiment):
    losses = [1.0, 3.0, 3.0, 7.0]  # Adam's two replicates, then the SEKF's: blocks of 2 and 5
    design = SMALLEST | {"optimizers": ["adam", "sekf"]}
    experiment = make_experiment(**design, replicates=2, normalized_mse=losses, source_test_mse=4)
    loss_axes, rmse_axes = curves.test_loss([experiment]).axes
    ((line, _, (bars,)),) = loss_axes.containers
    assert line.get_xydata().tolist() == [[10, 3.5]]
    assert bars.get_segments()[0][:, 1] == pytest.approx([2, 5])
    assert rmse_axes.get_ylim() == pytest.approx(2 * np.sqrt(loss_axes.get_ylim()))


def test_every_trial_is_inside_its_strip_plot(make_experiment):
    experiment = make_experiment()
    gaps = experiment.trials["train_test_gap"]
    (axes,) = strips.train_test_gap([experiment]).axes
    assert sorted(np.concatenate([line.get_ydata() for line in axes.lines])) == sorted(gaps)
    assert axes.get_ylim()[0] < gaps.min() < 0 < gaps.max() < axes.get_ylim()[1]


@pytest.fixture(scope="module")
def showcase():
    rng = np.random.default_rng(0)
    test, network = SPRING.sample(101, rng), MLP(2, 20, hidden=(4,))
    scalings = Scaling.fit(test.targets), Scaling.fit(test.inputs)
    source = Model(
        network, network.initial_weights(rng), SPRING.states, SPRING.inputs, *scalings, 1, 20
    )
    moved = source.weights.copy()
    moved[[0, -1]] += 1, 3
    adapted = {
        ("finetune", "adam"): replace(source, weights=moved),
        ("finetune", "sekf"): "diverged",
    }
    return Showcase("Spring", source, test, adapted, [SPRING, SPRING.changed(c=0.45)])


def test_weight_changes_land_in_their_layers(showcase):
    figure = weights.weight_changes(showcase)
    first, last = (axes.images[0].get_array() for axes in figure.axes[:2])
    assert (first[0, 0], last[-1, -1]) == pytest.approx((1, 3))
    for text in ("Layer 1: 10 %", "Layer 2: 90 %", "The trial failed: diverged"):
        assert text in texts(figure)


def test_predictions_are_of_the_examples_at_the_percentiles(showcase):
    source, test = showcase.source, showcase.test
    errors = ((source.predict(test.inputs) - test.targets) / source.state_scaling.scale) ** 2
    chosen = np.argsort(errors.mean(axis=1))[[90, 50, 10]]
    for axes, index in zip(predictions.predictions(showcase).axes[3:6], chosen, strict=True):
        measured, predicted = (line.get_ydata() for line in axes.lines)
        np.testing.assert_allclose(measured, test.targets[index])
        expected = showcase.adapted["finetune", "adam"].predict(test.inputs[[index]])[0]
        np.testing.assert_allclose(predicted, expected, atol=1e-4)


def test_the_example_follows_the_damped_oscillators_solution(showcase):
    time, position = example.example(showcase).axes[0].lines[1].get_data()
    decay = 0.45 / 2
    frequency = np.sqrt(1 - decay**2)
    wave = 3 * np.cos(frequency * time) + (4 + 3 * decay) / frequency * np.sin(frequency * time)
    np.testing.assert_allclose(position, np.exp(-decay * time) * wave, atol=1e-6)


@pytest.mark.parametrize(
    ("value", "label"), [(0.002, "0.002"), (1e4, "10⁴"), (-5e-7, "−5×10⁻⁷"), (0, "0")]
)
def test_log_ticks_need_no_mathtext(value, label):
    assert style.PlainLogFormatter()(np.float64(value)) == label


def test_the_same_figure_gives_the_same_bytes(tmp_path):
    for folder in "ab":
        figure, ((axes,),) = style.panels()
        axes.plot([1, 2], marker="o")
        style.save_figure(figure, *(tmp_path / folder / f"f.{kind}" for kind in ("pdf", "svg")))
    for name in ("f.pdf", "f.svg"):
        assert (tmp_path / "a" / name).read_bytes() == (tmp_path / "b" / name).read_bytes()
