"""Rediscovers Kepler's third law from noisy orbits, by a genetic search among formulas."""

import random

import numpy as np

import cuexpr

# A tree is a leaf's name, or a tuple of a pattern and its operands.
Tree = str | tuple

LEAVES = ["axis", "mass", "eccentricity", "c"]
PATTERNS = ["({} + {})", "({} - {})", "({} * {})", "({} / {})", "sqrt({})"]
LARGEST_TREE = 15
# Each node must lower the loss by this share, or the search would fit the noise.
PARSIMONY = 0.03


def observe(planets: int, seed: int) -> dict[str, np.ndarray]:
    """Orbits in astronomical units, stars in solar masses, and periods in days, good to 2%."""
    noise = np.random.default_rng(seed)
    axis, mass = noise.uniform(0.3, 6, planets), noise.uniform(0.2, 3, planets)
    period = 365.25 * np.sqrt(axis**3 / mass) * noise.normal(1, 0.02, planets)
    return {
        "axis": axis,
        "mass": mass,
        "eccentricity": noise.uniform(0.01, 0.6, planets),
        "period": period,
        "weight": period**-2,
    }


def text(tree: Tree) -> str:
    return tree if isinstance(tree, str) else tree[0].format(*map(text, tree[1:]))


def subtrees(tree: Tree) -> list[Tree]:
    operands = () if isinstance(tree, str) else tree[1:]
    return [tree, *(part for operand in operands for part in subtrees(operand))]


def grow(depth: int) -> Tree:
    if depth == 0 or random.random() < 0.2:
        return random.choice(LEAVES)
    pattern = random.choice(PATTERNS)
    return (pattern, *(grow(depth - 1) for _ in range(pattern.count("{}"))))


def graft(tree: Tree, branch: Tree) -> Tree:
    """Puts `branch` in place of a random part of `tree`."""
    if isinstance(tree, str) or random.random() < 0.25:
        return branch
    at = random.randrange(1, len(tree))
    return (*tree[:at], graft(tree[at], branch), *tree[at + 1 :])


def breed(ranked: list[Tree]) -> Tree:
    mother, father = (ranked[int(len(ranked) * random.random() ** 3)] for _ in range(2))
    child = graft(mother, random.choice([grow(2), random.choice(subtrees(father))]))
    return child if len(subtrees(child)) <= LARGEST_TREE else grow(3)


def search(orbits: dict[str, np.ndarray], population: int, generations: int) -> str:
    trees = [grow(3) for _ in range(population)]
    for _ in range(generations):
        trees = list(dict.fromkeys(trees))
        # One call fits the scale k, and the constant c, of every candidate.
        batch = cuexpr.Batch([f"k * {text(tree)}" for tree in trees], ["k", "c"])
        fits = batch.fit(orbits, "period", {"k": 1, "c": 1}, weights="weight", max_iterations=12)
        sizes = np.array([len(subtrees(tree)) for tree in trees])
        order = np.argsort(fits.loss * (1 + PARSIMONY) ** sizes, kind="stable")
        # Of the many ways to write one function, only the shortest breeds.
        _, distinct = np.unique(fits.loss[order].astype(np.float32), return_index=True)
        ranked = [trees[index] for index in order[np.sort(distinct)]]
        trees = ranked[: population // 10] + [breed(ranked) for _ in range(population)]
    return batch.formulas[order[0]]


def main(seed: int = 1) -> tuple[str, cuexpr.FitResult]:
    random.seed(seed)
    orbits = observe(300, seed)
    law = search(orbits, population=2000, generations=15)

    start = {name: 1.0 for name in cuexpr.Formula(law).variables if name not in orbits}
    result = cuexpr.fit(law, orbits, "period", start, weights="weight")
    print(f"period = {law}")
    for name, value in result.values.items():
        print(f"{name} = {value:.1f} +- {result.standard_errors[name]:.1f}")
    return law, result


if __name__ == "__main__":
    main()
