"""Grows spots and stripes from noise by Gray and Scott's reaction and diffusion, and draws them.

python samples/reaction_diffusion.py pattern.png
"""

import sys

import numpy as np
from matplotlib.figure import Figure

import cuexpr

START = "seeded = uniform(1, x // 4, y // 4) < 0.1; u = 1 - seeded/2; v = seeded/4"

# Each step is one pass over memory. The rate of removal is read from a table, across the picture.
STEP = cuexpr.Formula("""
    around(c) = roll(c, 1, axis=0) + roll(c, -1, axis=0) + roll(c, 1, axis=1) + roll(c, -1, axis=1)
    reaction = u*v^2
    removal = feed + interp(x, places, rates)
    next_u = u + 0.2*(around(u) - 4*u) - reaction + feed*(1 - u)
    next_v = v + 0.1*(around(v) - 4*v) + reaction - removal*v
""")


def grow(side: int, steps: int) -> np.ndarray:
    y, x = np.ogrid[:side, :side]
    fields = cuexpr.evaluate(START, {"x": x, "y": y}, outputs=["u", "v"])
    rates = {"feed": 0.037, "places": np.linspace(0, side, 3), "rates": [0.064, 0.058, 0.064]}
    for _ in range(steps):
        step = STEP.evaluate({"x": x, **fields, **rates}, outputs=["next_u", "next_v"])
        fields = {"u": step["next_u"], "v": step["next_v"]}
    return np.asarray(fields["v"])


def draw(v: np.ndarray, path: str) -> None:
    figure = Figure()
    figure.colorbar(figure.subplots().imshow(v), label="Concentration")
    figure.savefig(path)


if __name__ == "__main__":
    draw(grow(256, 6000), sys.argv[1] if len(sys.argv) > 1 else "pattern.png")
