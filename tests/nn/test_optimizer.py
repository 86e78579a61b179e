import copy
import io
import math

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn.utils import parameters_to_vector, prune

from sekf_transfer.errors import InputError
from sekf_transfer.nn import MLP, SEKF, ModuleNetwork, NeuralODE


class Wrapped(nn.Module):
    """Hides a module from the kernels."""

    def __init__(self, inner):
        super().__init__()
        self.inner = inner

    def forward(self, *inputs):
        return self.inner(*inputs)


def mlp():
    return MLP(3, 2, (4, 4))


def ode():
    return NeuralODE(2, 1, (4, 4), dt=0.2)


def own():
    return nn.Sequential(nn.Linear(3, 4), nn.Dropout(), nn.Tanh(), nn.Linear(4, 2))


def draw(make):
    if make is ode:
        return (torch.randn(2, 2), torch.randn(2, 5, 1)), torch.randn(2, 5, 2)
    return torch.randn(3, 3), torch.randn(3, 2)


def flat(module):
    return parameters_to_vector(module.parameters()).detach()


def through_a_file(state):
    file = io.BytesIO()
    torch.save(state, file)
    file.seek(0)
    return torch.load(file, weights_only=True)


@pytest.mark.parametrize(
    ("module", "tolerance"),
    [(lambda: MLP(3, 2, ()), 1e-3), (lambda: nn.Linear(3, 2).double(), 1e-10)],
)
def test_the_full_filter_is_bayesian_linear_regression(module, tolerance):
    module, r = module(), np.array([0.1, 0.4])
    start = flat(module).numpy()
    x, y = (torch.randn(12, n, dtype=flat(module).dtype) for n in (3, 2))
    importance = torch.randint(3, (12, 2))
    optimizer = SEKF(module, subset=1.0, p0=2.0, q=0.0, r=r)
    missing = y.masked_fill(importance == 0, math.nan)
    for rows in torch.arange(12).split(4):
        optimizer.step(x[rows], missing[rows], importance=importance[rows])

    features = np.column_stack([x, np.ones(12)])
    for output, places in enumerate(([0, 1, 2, 6], [3, 4, 5, 7])):
        weighted = features.T * importance[:, output].numpy() / r[output]
        precision = weighted @ features + np.eye(4) / 2
        mean = np.linalg.solve(precision, weighted @ y[:, output].numpy() + start[places] / 2)
        assert flat(module).numpy()[places] == pytest.approx(mean, abs=tolerance)


@pytest.mark.parametrize("make", [mlp, own])
def test_a_step_returns_the_loss_before_it_and_moves_only_the_subset(make):
    module, (x, y) = make(), draw(make)
    before, expected = flat(module), nn.functional.mse_loss(copy.deepcopy(module).eval()(x), y)
    assert SEKF(module, subset=7).step(x, y).item() == pytest.approx(expected.item(), rel=1e-5)
    assert (flat(module) != before).sum() == 7
    assert all(parameter.grad is None for parameter in module.parameters())


@pytest.mark.parametrize("make", [mlp, ode])
def test_our_modules_use_the_kernels_even_if_partly_frozen(make, monkeypatch):
    monkeypatch.delattr(ModuleNetwork, "linearize")
    module = make()
    optimizer, first = SEKF(module, subset=1.0), next(module.parameters())
    assert optimizer.step(*draw(make)).isfinite()
    before = first.requires_grad_(False).clone()
    assert optimizer.step(*draw(make)).isfinite()
    assert torch.equal(first, before)


def stack(module):
    return getattr(module, "rate", module).layers


def halve(state):
    return {name: value / 2 for name, value in state.items()}


def reorder(layer):
    prune.remove(prune.identity(layer, "weight"), "weight")  # now the bias comes first


EDITS = {
    "none": lambda m: None,
    "load": lambda m: m.load_state_dict(halve(m.state_dict())),
    "assign": lambda m: m.load_state_dict(halve(m.state_dict()), assign=True),
    "in place": lambda m: stack(m)[0].weight.data.mul_(2),
    "new data": lambda m: setattr(stack(m)[0].bias, "data", torch.ones(4)),
    "transposed": lambda m: setattr(stack(m)[1].weight, "data", stack(m)[1].weight.data.T),
    "double": lambda m: m.double(),
    "round trip": lambda m: m.double().float(),
    "shared memory": lambda m: m.share_memory(),
    "frozen": lambda m: stack(m)[1].requires_grad_(False),
    "new layer": lambda m: stack(m).__setitem__(2, nn.Linear(4, 2)),
    "no bias": lambda m: stack(m).__setitem__(2, nn.Linear(4, 2, bias=False)),
    "fewer layers": lambda m: stack(m).__delitem__(1),
    "tied": lambda m: setattr(stack(m)[1], "bias", stack(m)[0].bias),
    "hook": lambda m: stack(m)[0].register_forward_hook(lambda _, x, y: 2 * y),
    "patched": lambda m: setattr(stack(m)[1], "forward", torch.sin),
    "weight norm": lambda m: nn.utils.parametrizations.weight_norm(stack(m)[0]),
    "reordered": lambda m: reorder(stack(m)[0]),
    "dt": lambda m: setattr(m, "dt", 0.5),
}


@pytest.mark.parametrize("edit", EDITS)
@pytest.mark.parametrize("make", [mlp, ode])
def test_the_kernels_follow_edits_between_steps_as_autograd_does(make, edit):
    def fit(wrap):
        torch.manual_seed(1)
        module = make()
        optimizer = SEKF(wrap(module), subset=1.0, r=0.1)
        optimizer.step(*draw(make))
        EDITS[edit](module)
        losses = [optimizer.step(*draw(make)) for _ in range(2)]
        return losses, module.state_dict()

    torch.testing.assert_close(fit(lambda module: module), fit(Wrapped), rtol=1e-3, atol=1e-5)


def test_a_hook_on_every_module_is_followed():
    module, (x, y) = mlp(), draw(mlp)
    optimizer = SEKF(module)
    with nn.modules.module.register_module_forward_hook(lambda _, x, y: 2 * y):
        expected = nn.functional.mse_loss(module(x), y)
        assert optimizer.step(x, y).item() == pytest.approx(expected.item())


def test_an_earlier_graph_is_refused_after_a_step():
    module, (x, y) = mlp(), draw(mlp)
    stale = module(x).sum()
    SEKF(module).step(x, y)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        stale.backward()


@pytest.mark.parametrize("shape", [(3,), (2, 5, 3)])
def test_an_mlp_takes_any_leading_axes(shape):
    module, x, y = mlp(), torch.randn(shape), torch.randn(*shape[:-1], 2)
    expected = nn.functional.mse_loss(module(x), y)
    assert SEKF(module).step(x, y).item() == pytest.approx(expected.item())


@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode])
@pytest.mark.parametrize("make", [mlp, own])
def test_the_callers_gradient_mode_does_not_matter(make, mode):
    module, (x, y) = make(), draw(make)
    twin = copy.deepcopy(module)
    SEKF(twin).step(x.clone().requires_grad_(), y.clone().requires_grad_())
    with mode():
        SEKF(module).step(x.clone(), y.clone())
    assert torch.equal(flat(module), flat(twin))


@pytest.mark.parametrize("steps_before", [0, 3])
@pytest.mark.parametrize("double", [False, True])
@pytest.mark.parametrize("make", [mlp, ode, own])
def test_resuming_is_exact(make, double, steps_before):
    module, resumed = (make().double() if double else make() for _ in range(2))
    optimizer = SEKF(module, subset=0.4, p0=np.float64(0.1), q=1e-3, r=torch.tensor([0.1, 0.3]))
    for _ in range(steps_before):
        optimizer.step(*draw(make))
    state, weights = optimizer.state_dict(), copy.deepcopy(module.state_dict())
    copied, later = copy.deepcopy(optimizer), [draw(make) for _ in range(3)]
    for batch in later:
        optimizer.step(*batch)

    second = SEKF(resumed)
    resumed.load_state_dict(weights)
    second.load_state_dict(through_a_file(state))
    for other in (second, copied):
        for batch in later:
            other.step(*batch)
        assert torch.equal(flat(other.module), flat(module))


def stored(state):
    return state["state"]["filter"]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda s: s.update(SEKF(MLP(3, 2, (4, 5))).state_dict()), "other trainable parameters"),
        (lambda s: s.update(torch.optim.Adam(mlp().parameters()).state_dict()), "not of an SEKF"),
        (lambda s: stored(s).update(format=99), "upgrade"),
        (lambda s: stored(s)["covariance"]["columns"].fill_(1), "damaged"),
        (lambda s: stored(s)["covariance"]["block"].fill_(math.nan), "damaged"),
        (lambda s: s["param_groups"][0].update(q=-1), "not negative"),
    ],
)
def test_a_wrong_checkpoint_is_refused_and_changes_nothing(spoil, message):
    optimizer = SEKF(mlp())
    optimizer.step(*draw(mlp))
    before, state = optimizer.state_dict(), optimizer.state_dict()
    spoil(state)
    with pytest.raises(InputError, match=message):
        optimizer.load_state_dict(state)
    torch.testing.assert_close(optimizer.state_dict(), before, rtol=0, atol=0)


@pytest.mark.parametrize(
    "edit", [{"subset": 1.0}, {"subset": 5}, {"p0": 1.0}, {"q": 0.5}, {"r": np.array([1, 2])}]
)
def test_an_edited_group_acts_like_the_same_arguments(edit):
    module, batch = mlp(), draw(mlp)
    edited = SEKF(module, subset=1)
    direct = SEKF(copy.deepcopy(module), **{"subset": 1} | edit)
    edited.param_groups[0].update(edit)
    for optimizer in (edited, direct, edited, direct):
        optimizer.step(*batch)
    assert torch.equal(flat(module), flat(direct.module))


def whole_covariance(optimizer):
    variances, columns, block = stored(optimizer.state_dict())["covariance"].values()
    whole = variances.diag()
    whole[columns[:, None], columns] = block
    return whole


def test_what_is_known_survives_another_subset_or_frozen_layer():
    module = mlp()
    optimizer = SEKF(module, subset=20, p0=0.5)
    optimizer.step(*draw(mlp))
    known = whole_covariance(optimizer)
    optimizer.param_groups[0]["subset"] = 1.0
    assert torch.equal(whole_covariance(optimizer), known)

    module.layers[0].requires_grad_(False)
    assert torch.equal(whole_covariance(optimizer), known[16:, 16:])
    module.requires_grad_(True)
    thawed = torch.block_diag(torch.eye(16) / 2, known[16:, 16:])
    assert torch.equal(whole_covariance(optimizer), thawed)

    optimizer.param_groups[0]["subset"] = 1
    assert torch.equal(whole_covariance(optimizer), thawed.diag().diag())


@pytest.mark.parametrize("bad", [math.nan, math.inf])
@pytest.mark.parametrize("where", [0, 1])
@pytest.mark.parametrize("make", [mlp, own])
def test_a_refused_step_is_reported_and_changes_nothing(make, where, bad):
    module, batch = make(), draw(make)
    optimizer = SEKF(module)
    optimizer.step(*batch)
    weights, known = flat(module), whole_covariance(optimizer)
    batch[where][0, 0] = bad
    with pytest.warns(RuntimeWarning, match="refused"):
        assert optimizer.step(*batch).isnan()
    assert optimizer.refused_steps == 1
    assert torch.equal(flat(module), weights)
    assert torch.equal(whole_covariance(optimizer), known)


@pytest.mark.parametrize("make", [mlp, own])
@pytest.mark.parametrize(
    ("target", "importance", "r"),
    [
        (torch.ones(2, 3), None, 1.0),
        (torch.ones(3, 1), None, 1.0),
        (torch.ones(6), None, 1.0),
        (torch.ones(3, 2), torch.ones(2), 1.0),
        (torch.ones(3, 2), -torch.ones(3, 2), 1.0),
        (torch.ones(3, 2), None, [1.0, 2.0, 3.0]),
    ],
)
def test_nothing_is_broadcast_by_accident(make, target, importance, r):
    module = make()
    before = flat(module)
    with pytest.raises(ValueError, match="shape"):
        SEKF(module, r=r).step(torch.ones(3, 3), target, importance=importance)
    assert torch.equal(flat(module), before)


@pytest.mark.parametrize("make", [mlp, own])
def test_an_empty_batch_moves_nothing(make):
    module = make()
    before = flat(module)
    assert SEKF(module).step(torch.ones(0, 3), torch.ones(0, 2)) == 0
    assert torch.equal(flat(module), before)


def test_step_hooks_run_once():
    optimizer, calls = SEKF(mlp()), []
    optimizer.register_step_post_hook(lambda *_: calls.append("own"))
    with optimizer.register_step_pre_hook(lambda *_: calls.append("pre")):
        optimizer.step(*draw(mlp))
    assert calls == ["pre", "own"]


def test_the_habits_of_other_optimizers_get_an_explanation():
    with pytest.raises(TypeError, match="the module itself"):
        SEKF(mlp().parameters())
    with pytest.raises(InputError, match="one group"):
        SEKF(mlp()).add_param_group({"params": mlp().parameters()})
