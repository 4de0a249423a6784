"""Times cuexpr.numexpr over numexpr, each with its own default threads, at every power of ten."""

import argparse
import timeit

import numexpr
import numpy as np

import cuexpr.numexpr

TEXTS = ["a + b", "2*a + 3*b", "a**2.5", "a**b", "sin(a)**2 + cos(b)**2", "where(a > b, a, 0)"]
TEXTS += ["(a > 0.5) & (b < 0.5)", "sum(a*b)", "i*3 + i % 7", "z*z + z"]


def seconds(module, text: str, inputs: dict[str, np.ndarray]) -> float:
    calls = max(1, 20_000 // (len(inputs["a"]) + 100))
    return min(timeit.repeat(lambda: module.evaluate(text, inputs), number=calls, repeat=5)) / calls


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--most", type=int, default=8, help="the greatest power of ten")
    most = parser.parse_args().most
    print(f"{'elements':<10}", *(f"{text[:11]:>11}" for text in TEXTS))
    for power in range(1, most + 1):
        a, b = np.random.default_rng(1).random((2, 10**power))
        inputs = {"a": a, "b": b, "i": (a * 1000).astype(np.int32), "z": a + 1j * b}
        ratios = []
        for text in TEXTS:
            ours, theirs = (m.evaluate(text, inputs) for m in (cuexpr.numexpr, numexpr))
            np.testing.assert_allclose(
                ours.ravel()[::101], theirs.ravel()[::101], 1e-9, strict=True
            )
            ratios.append(seconds(cuexpr.numexpr, text, inputs) / seconds(numexpr, text, inputs))
        print(f"{f'1e{power}':<10}", *(f"{ratio:>11.2f}" for ratio in ratios), flush=True)


if __name__ == "__main__":
    main()
