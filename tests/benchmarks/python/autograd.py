"""Times a forward and a backward pass together on a GPU, beside torch.compile."""

import time

import torch

import cuexpr
from axes import gpu_milliseconds

ROWS = "axis=-1, keepdims=true"
JOBS = {
    "GELU": ("0.5*x*(1 + erf(x/sqrt(2)))", lambda x: torch.nn.functional.gelu(x)),
    "softmax": (f"p = exp(x - max(x, {ROWS})); p / sum(p, {ROWS})", lambda x: x.softmax(-1)),
    "weighted loss": ("mean(w*(x - y)^2)", lambda x, y, w: (w * (x - y) ** 2).mean()),
    "normalised loss": (
        "sum(w*(x - y)^2) / sum(w)",
        lambda x, y, w: (w * (x - y) ** 2).sum() / w.sum(),
    ),
    "cross entropy": (
        "mean(log(sum(exp(x), axis=1)) - sum(x*y, axis=1))",
        lambda x, y: (x.exp().sum(1).log() - (x * y).sum(1)).mean(),
    ),
}


def measure(text: str, peer, shape: tuple[int, int], dtype) -> tuple[float, float]:
    formula = cuexpr.Formula(text)
    inputs = {name: torch.rand(shape, dtype=dtype, device="cuda") for name in formula.variables}
    x = inputs["x"].requires_grad_()
    weight = torch.rand_like(peer(**inputs))
    torch.compiler.reset()
    compiled = torch.compile(peer, dynamic=False, fullgraph=True)
    steps = [
        lambda call=call: torch.autograd.grad(call(**inputs), x, weight)[0]
        for call in (compiled, formula)
    ]
    expected, got = (step() for step in steps)
    torch.testing.assert_close(got, expected, rtol=1e-3, atol=1e-4 * expected.abs().max().item())
    hot = time.perf_counter() + 1.5
    while time.perf_counter() < hot:
        steps[1]()
    return gpu_milliseconds(steps[0]), gpu_milliseconds(steps[1])


def main() -> None:
    print(torch.cuda.get_device_name(), "PyTorch", torch.__version__)
    print(f"{'job':<16}{'shape':<15}{'type':<15}{'peer ms':>8}{'ratio':>8}")
    for name, (text, peer) in JOBS.items():
        for shape, dtype in ((65536, 1024), torch.float32), ((100_003, 333), torch.float64):
            theirs, ours = measure(text, peer, shape, dtype)
            print(
                f"{name:<16}{shape!s:<15}{dtype!s:<15}{theirs:>8.3f}{ours / theirs:>8.2f}",
                flush=True,
            )


if __name__ == "__main__":
    main()
