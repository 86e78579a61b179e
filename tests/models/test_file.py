import numpy as np
import pytest
import safetensors.numpy

from sekf_transfer.data import Column, Scaling
from sekf_transfer.errors import InputError
from sekf_transfer.files import atomic_path
from sekf_transfer.models import Model, NeuralODE, file, load_model


@pytest.fixture
def saved(tmp_path):
    rng, network = np.random.default_rng(0), NeuralODE(2, 1, (5,), dt=0.3)
    model = Model(
        network=network,
        weights=network.initial_weights(rng),
        states=(Column("T", "°C", ("Temp",)), Column("level")),
        inputs=(Column("Q", "%"),),
        state_scaling=Scaling.fit(rng.normal(30, 5, (9, 2))),
        input_scaling=Scaling.fit(rng.normal(50, 20, (9, 1))),
        period=2.5,
        horizon=7,
        provenance={"seed": 1},
    )
    model.save(tmp_path / "model.safetensors")
    return model, tmp_path / "model.safetensors"


def test_a_model_comes_back_whole(saved):
    model, path = saved
    loaded = load_model(path)
    arguments = [[30, 25]], [[[40], [60]]]
    np.testing.assert_array_equal(loaded.predict(*arguments), model.predict(*arguments))
    for name in ("states", "inputs", "period", "horizon", "provenance"):
        assert getattr(loaded, name) == getattr(model, name)


def test_unusable_files_are_refused_with_the_cause(saved):
    model, path = saved
    arrays, description = file.pack(model)

    def refused(cause):
        with pytest.raises(InputError, match=f"{path.name}.*{cause}"):
            load_model(path)

    path.write_bytes(path.read_bytes()[:-9])
    refused("truncated")
    safetensors.numpy.save_file(arrays, path)
    refused("did not write")
    file.write_arrays(path, "model", file.FORMAT_VERSION + 1, arrays, description)
    refused("upgrade")
    file.write_arrays(path, "checkpoint", 1, arrays, description)
    refused("a checkpoint file")
    file.write_arrays(path, "model", 1, arrays | {"weights": model.weights[1:]}, description)
    refused("32 finite weights")
    path.unlink()
    refused("no such model")


def test_a_failed_write_leaves_the_old_file_and_nothing_else(saved):
    _, path = saved
    before = path.read_bytes()

    def fill_the_disk():
        with atomic_path(path) as scratch:
            scratch.write_bytes(b"half")
            raise OSError(28, "No space left on device")

    with pytest.raises(OSError, match=f"No space left.*{path.name}"):
        fill_the_disk()
    assert list(path.parent.iterdir()) == [path]
    assert path.read_bytes() == before
