"""Fits a decay at every pixel of a simulated fluorescence image, and draws the map of decay times.

python samples/lifetime_map.py lifetimes.png
"""

import sys

import numpy as np
from matplotlib.figure import Figure

import cuexpr

DECAY = "peak*exp(-t/tau) + background"


def simulate(side: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Times in ns, the photons counted at each pixel and time, and the true decay times."""
    t = np.linspace(0, 12, 64)
    y, x = np.ogrid[-1 : 1 : side * 1j, -1 : 1 : side * 1j]
    tau = 1.5 + 0.4 * x + 1.5 * (np.hypot(x - 0.2, y) < 0.45)
    rates = cuexpr.evaluate(DECAY, {"peak": 300, "background": 4, "t": t, "tau": tau[..., None]})
    return t, np.random.default_rng(1).poisson(rates).astype(np.uint16), tau


def main(path: str, side: int = 256) -> None:
    t, photons, truth = simulate(side)
    fits = cuexpr.fit(
        DECAY,
        {"t": t},
        photons,
        start={"peak": photons[..., 0], "tau": 2, "background": 1},
        axis=-1,
        loss="poisson",
        bounds={"tau": (0.1, 10), "background": (0, None)},
    )
    tau = fits.values["tau"]
    within = np.abs(tau - truth) < 2 * fits.standard_errors["tau"]
    print(f"{fits.converged.sum()} of {tau.size} fits converged")
    print(f"{within.mean():.0%} are within two standard errors of the truth")

    figure = Figure()
    picture = figure.subplots().imshow(np.where(fits.converged, tau, np.nan))
    figure.colorbar(picture, label="Decay time, ns")
    figure.savefig(path)


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else "lifetimes.png")
