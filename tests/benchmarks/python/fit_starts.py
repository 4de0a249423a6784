"""How often `fit` and MINPACK reach NIST's certified minima, from NIST's starts and random ones."""

import argparse
import sys
import warnings
from collections import Counter
from pathlib import Path

import numpy as np
from scipy.optimize import least_squares

import cuexpr

sys.path.insert(0, str(Path(__file__).parents[2] / "python/fitting"))
from nist import Problem, read_problems


def by_minpack(problem: Problem, start: dict[str, float]) -> tuple[np.ndarray, float]:
    """With exact derivatives, the tightest tolerances, and as many evaluations as `fit` has."""
    slopes = [f"by_{name}" for name in start]
    statements = (f"by_{name} = diff(f, {name})" for name in start)
    formula = cuexpr.Formula(";".join([f"f = {problem.text}", *statements]))

    def at(values: np.ndarray, outputs: list[str]) -> np.ndarray:
        given = problem.inputs | dict(zip(start, values.tolist(), strict=True))
        return np.stack(list(formula.evaluate(given, outputs=outputs).values()), axis=1)

    try:
        found = least_squares(
            lambda values: at(values, ["f"])[:, 0] - problem.target,
            list(start.values()),
            lambda values: at(values, slopes),
            method="lm",
            x_scale="jac",
            max_nfev=1000,
            **dict.fromkeys(["ftol", "xtol", "gtol"], 1e-15),
        )
    except ValueError:
        return np.array(list(start.values())), np.inf
    return found.x, 2 * found.cost


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    parser.add_argument("--starts", type=int, default=20, help="for each problem and spread")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    random = np.random.default_rng(1)
    counts: Counter[tuple[str, str]] = Counter()
    for problem in read_problems(options.corpus):
        certified = np.array(list(problem.values.values()))
        trials = [("NIST's, to six digits", start) for start in problem.starts]
        for factor in (2, 10):
            for exponents in random.uniform(-1, 1, (options.starts, len(certified))):
                start = dict(zip(problem.values, certified * factor**exponents, strict=True))
                trials.append((f"within a factor of {factor}", start))
        for kind, start in trials:
            ours = cuexpr.fit(problem.text, problem.inputs, problem.target, start)
            results = {
                "cuexpr": (np.array(list(ours.values.values())), ours.chi_square),
                "MINPACK": by_minpack(problem, start),
            }
            counts[kind, "starts"] += 1
            for name, (values, squares) in results.items():
                if kind.startswith("NIST"):
                    counts[kind, name] += np.allclose(values, certified, rtol=1e-6, atol=0)
                else:
                    counts[kind, name] += squares <= problem.squares * (1 + 1e-6) + 1e-20
            # A minimum is false if MINPACK can go on from it.
            if ours.status in ("converged", "singular"):
                further = by_minpack(problem, ours.values)[1]
                counts[kind, f"false {ours.status}"] += further < ours.chi_square * 0.999 - 1e-20

    columns = ["starts", "cuexpr", "MINPACK", "false converged", "false singular"]
    print(f"{'':24}", *columns, sep="  ")
    for kind in dict.fromkeys(kind for kind, _ in counts):
        print(f"{kind:24}", *(f"{counts[kind, each]:{len(each)}}" for each in columns), sep="  ")


if __name__ == "__main__":
    main()
