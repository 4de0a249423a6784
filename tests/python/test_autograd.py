"""Gradients in PyTorch, with its own autograd and finite differences as the oracles."""

import numpy as np
import pytest

import cuexpr
from array_libraries import load

GELU = "0.5*x*(1 + erf(x/sqrt(2)))"
SOFTMAX = "p = exp(x - max(x, axis=-1, keepdims=true)); p / sum(p, axis=-1, keepdims=true)"
LOSS = "sum(w^2*(x - b)^2) / sum(w^2)"
SHAPES = {"x": (2, 3, 4), "w": (3, 1), "b": (4,), "k": (), "v": (2, 4), "u": (2, 3), "z": (4,)}


@pytest.fixture(params=["torch-cpu", "torch-cuda"])
def library(request):
    return load(request.param)


@pytest.fixture
def torch(library):
    return library.module


def tensors(library, names, dtype="float64"):
    draw = np.random.default_rng(4)
    arrays = {name: np.array(draw.normal(size=SHAPES[name]), dtype) for name in names}
    if "z" in arrays:
        arrays["z"] = arrays["z"] + 1j * draw.normal(size=4)
    return {name: library.array(array).requires_grad_() for name, array in arrays.items()}


@pytest.mark.parametrize(
    "text",
    [
        GELU,
        SOFTMAX,
        LOSS,
        "x",
        "mean(log(sum(exp(x), axis=-1)) - sum(x*b, axis=-1))",
        "k*x*w + b + (x > 9)",
        "where(x > 0, sqrt(x)*k, w)",
        "(x - mean(x, axis=(0, 2), keepdims=true)) / std(x*w, axis=1, keepdims=true, ddof=1)",
        "var(x*b, axis=1) * v + min(x, axis=-2)^2 + nanstd(x, axis=(0, 1))",
        "sum(u * sqrt(sum(x*x, axis=2)), axis=0) * max(u, axis=0) + nanmean(w)",
        "sum(sin(sum(x, axis=1) * b), axis=1) * mean(cos(mean(x*w, axis=2)), axis=-1)",
        "max(x, axis=(0, 2))^2 * nansum(u, axis=0) + k",
        "prod(x, axis=1) * v + prod(b)",
        "roll(x*w, 1, axis=2) * shift(x, -1, axis=0, fill=b)",
        "sum(x*x, axis=2) * roll(u, 1, axis=1) * shift(u, 1, axis=0, fill=k)",
        "diff(sin(k*x)^2, x) + abs(exp(1j*x) + b) + argmax(x)",
        "complex(x, b) * exp(1j*w)",
        "abs(sum(exp(1j*x)*b, axis=1)) + max(abs(x + 1j), axis=1)^2 + std(x*1j + w, axis=1)^3",
        "z*conj(z)^2 + roll(z*b, 1) / mean(z) + angle(z) + prod(z + k)",
    ],
)
def test_first_and_second_derivatives(library, torch, text):
    formula = cuexpr.Formula(text)
    inputs = tensors(library, formula.variables)

    def call(*values):
        return formula.evaluate(dict(zip(inputs, values, strict=True)))

    assert torch.autograd.gradcheck(call, tuple(inputs.values()))
    assert torch.autograd.gradgradcheck(call, tuple(inputs.values()))


def test_only_the_inputs_are_kept(library, torch):
    x, saved = tensors(library, "x")["x"], []
    with torch.autograd.graph.saved_tensors_hooks(lambda t: saved.append(t) or t, lambda t: t):
        cuexpr.evaluate(SOFTMAX, {"x": x})
    assert [each.data_ptr() for each in saved] == [x.data_ptr()]
    result = cuexpr.evaluate(SOFTMAX, {"x": x})
    with torch.no_grad():
        x += 1
    with pytest.raises(RuntimeError, match="inplace"):
        result.sum().backward()


def test_other_inputs_and_several_outputs(library):
    inputs, scale = tensors(library, "bk"), np.arange(4.0)
    text = "y = b*scale*n + interp(b, t, t); z = k*b; count = sum(b > 0); step = floor(k)"
    others = {"scale": scale, "n": 2, "t": [-9, 9]}
    found = cuexpr.evaluate(text, inputs | others, outputs=["y", "z", "count", "step"])
    assert not found["count"].requires_grad
    scale[:] = 0
    found["y"].sum().backward(retain_graph=True)
    assert inputs["b"].grad.tolist() == [1, 3, 5, 7] and inputs["k"].grad is None
    found["step"].backward()
    assert inputs["k"].grad == 0


def test_ties_zeros_and_nan(library):
    def gradient(text, values):
        x = library.array(np.array(values, float)).requires_grad_()
        cuexpr.evaluate(text, {"x": x}).backward()
        return x.grad.tolist()

    assert gradient("max(x)", [1, 3, 3]) == [0, 0.5, 0.5]
    assert gradient("prod(x)", [2, 0, 3]) == [0, 6, 0]
    assert gradient("prod(x)", [0, 0, 3]) == [0, 0, 0]
    assert gradient("std(x)", [2, 2]) == [0, 0]
    assert gradient("nanmean(x*x)", [1, np.nan, 3]) == [1, 0, 3]
    assert gradient("sum(x > 0 ? log(x) : 0)", [-1, 0, 2]) == [0, 0, 0.5]
    assert gradient("sum(x)", []) == []
    assert gradient("sum(shift(log(x), uint64(1), fill=0))", [1, 2, 0]) == [1, 0.5, 0]
    skips_row = "sum(min(x, axis=1) > 0 ? sum(log(x), axis=1) + max(sqrt(x), axis=1) : 0)"
    assert gradient(skips_row, [[0, -1], [1, 4]]) == [[0, 0], [1, 0.5]]


def test_a_complex_table_and_a_product_that_underflows(library):
    x = library.array(np.float32([1e-30, 1e-30, 2])).requires_grad_()
    inputs = {"x": x, "c": library.array([1j, 2j, 3j]), "i": library.array([0, 1, 2])}
    found = cuexpr.evaluate("a = abs(sum(x*c[i])); p = prod(x)", inputs, outputs=["a", "p"])
    slope = library.module.autograd.grad
    assert slope(found["a"], x, retain_graph=True)[0].tolist() == [1, 2, 3]
    np.testing.assert_allclose(library.host(slope(found["p"], x)[0]), [2e-30, 2e-30, 0], 1e-6)


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_narrow_types(library, torch, dtype):
    x = tensors(library, "x")["x"].detach().to(getattr(torch, dtype)).requires_grad_()
    (got,) = torch.autograd.grad(cuexpr.evaluate(f"mean({GELU})", {"x": x}), x)
    (expected,) = torch.autograd.grad(torch.nn.functional.gelu(x.float()).mean(), x)
    torch.testing.assert_close(got, expected)


@pytest.mark.parametrize(
    ("text", "cause"),
    [("b[1]", "table"), ("where(b > 0, b, missing)", "missing")],
)
def test_refusals(library, text, cause):
    inputs = tensors(library, "b")
    with pytest.raises(cuexpr.Error, match=cause):
        cuexpr.evaluate(text, inputs).sum().backward()


def test_inside_a_compiled_function(library, torch):
    softmax = cuexpr.Formula(SOFTMAX)

    def model(x, w, b, scale):
        hidden = softmax(x=cuexpr.evaluate(GELU, {"x": x.cos() * 2, "unused": b}))
        inputs = {"x": hidden, "w": w, "b": b, "s": scale}
        text = f"loss = s*{LOSS}; top = argmax(x, axis=1) + c"
        found = cuexpr.evaluate(text, inputs, outputs=["loss", "top"], constants={"c": 1})
        return found["loss"] + found["top"].sum()

    compiled = torch.compile(model, fullgraph=True)
    x, w, b = tensors(library, "xwb").values()
    for copies, scale in (1, 1.5), (3, 2.5), (4, 3.5):
        rows = torch.cat([x] * copies).detach().requires_grad_()
        results = [each(rows, w, b, scale) for each in (compiled, model)]
        torch.testing.assert_close(*results)
        gradients = (torch.autograd.grad(each, [rows, w, b]) for each in results)
        torch.testing.assert_close(*gradients)


def test_a_call_that_no_graph_can_hold(library, torch):
    @torch.compile(backend="eager")
    def model(x):
        return cuexpr.evaluate("x + t", {"x": x * 2, "t": [1, 2]}) * 2

    assert model(library.array([1.0, 2.0])).tolist() == [6, 12]


@pytest.mark.parametrize("dispatch", ["switch", "jit", "auto"])
@pytest.mark.parametrize("text", [GELU, SOFTMAX, LOSS])
def test_in_a_cuda_graph(text, dispatch):
    library = load("torch-cuda")
    torch, inputs = library.module, tensors(library, cuexpr.Formula(text).variables)

    def step():
        result = cuexpr.evaluate(text, inputs, dispatch=dispatch)
        return torch.autograd.grad(result.square().sum(), list(inputs.values()))

    graph, side = torch.cuda.CUDAGraph(), torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        step()
    with torch.cuda.graph(graph, stream=side):
        replayed = step()
    for _ in range(2):
        with torch.no_grad():
            inputs["x"].mul_(1.5)
        graph.replay()
        torch.testing.assert_close(replayed, step())
