"""How often each retention rule finds a planted rank: `python -m tests.benchmarks.retention`."""

from collections import defaultdict
from itertools import product

import numpy as np
from scipy.ndimage import gaussian_filter1d

import pcadesk

RULES = ("cv", "cv-minimum", "parallel", "broken-stick")
SHAPES = ((20, 10), (30, 100), (60, 400), (100, 20), (300, 25), (200, 100))
RANKS = (1, 2, 3, 5, 8)
NOISE_SDS = (0.05, 0.3, 1)  # the signal has an SD of 1
# The ratio of the SDs of consecutive components, and the width in variables over which the noise is smoothed.
KINDS = {"equal components": (1, 0), "decreasing components": (0.7, 0), "decreasing, smooth noise": (0.7, 1)}


def generate_table(rng, shape, rank, noise_sd, decay, smoothing):
    sds, noise = decay ** np.arange(rank), rng.standard_normal(shape)
    if smoothing and shape[1] >= 100:
        noise = gaussian_filter1d(noise, smoothing * shape[1] / 100, mode="wrap")
    signal = rng.standard_normal((shape[0], rank)) * sds @ rng.standard_normal((rank, shape[1]))
    return signal / np.linalg.norm(sds) + noise_sd * noise / noise.std()


def measure_rules():
    rng, differences = np.random.default_rng(2), defaultdict(list)
    for kind, noise_sd, shape, rank in product(KINDS, NOISE_SDS, SHAPES, RANKS):
        if rank <= min(shape) / 3:
            values = generate_table(rng, shape, rank, noise_sd, *KINDS[kind])
            fit = pcadesk.analyse(values, scale="none", transpose=False)._analysis.fit
            row = [max(fit.select_component_count(rule), 1) - rank for rule in RULES]
            differences[f"{kind}, noise {noise_sd}"].append(row)
            differences["all"].append(row)
    print("% exact / % too many", *RULES, sep=" | ")
    for name, rows in sorted(differences.items()):
        cells = (f"{100 * np.mean(column == 0):.0f} / {100 * np.mean(column > 0):.0f}" for column in np.array(rows).T)
        print(f"{name} ({len(rows)} tables)", *cells, sep=" | ")


if __name__ == "__main__":
    measure_rules()
