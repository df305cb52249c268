"""Each step of --transform, fitted and applied to a table in memory, against numpy, scipy or pybaselines."""

from functools import partial
from importlib.util import find_spec

import numpy as np
from numpy.testing import assert_allclose
from scipy.signal import savgol_filter

from pcadesk.core.data.chunked_matrix import ChunkedMatrix
from pcadesk.core.data.storage import get_memory_order
from pcadesk.core.data.table import Column, Role, Table
from pcadesk.core.preprocessing.chain import fit_chain
from pcadesk.core.preprocessing.local_rows import LocalRows
from tests.benchmarks.timing import print_result, time_function

SPECTRA_SHAPES = (500, 1000), (5000, 1000)
OMICS_SHAPES = (100, 20_000), (1000, 20_000)
SURVEY_SHAPES = (20_000, 100), (200_000, 100)
LOGGED_COUNT = 50


def correct_scatter(x):
    slopes, offsets = np.polyfit(x.mean(0), x.T, 1)
    return (x - offsets[:, None]) / slopes[:, None]


def divide_by_size_factors(x):
    logarithms = np.log(x[:, (x > 0).all(0)])
    return x / np.exp(np.median(logarithms - logarithms.mean(0), 1, keepdims=True))


def compute_log_ratios(x):
    logarithms = np.log(x)
    return logarithms - logarithms.mean(1, keepdims=True)


def subtract_baselines(x):
    from pybaselines import Baseline

    fitter = Baseline(np.arange(x.shape[1]))
    return x - np.array([fitter.asls(row, lam=1e5, p=0.01)[0] for row in x])


def log_columns(x):
    result = x.copy(order="K")
    result[:, :LOGGED_COUNT] = np.log10(x[:, :LOGGED_COUNT])
    return result


SPECTRA_PEERS = {
    "baseline:1e5,0.01": subtract_baselines,
    "savgol:15,2,1": lambda x: savgol_filter(x, 15, 2, 1),
    "snv": lambda x: (x - x.mean(1, keepdims=True)) / x.std(1, ddof=1, keepdims=True),
    "msc": correct_scatter,
    "vectornorm": lambda x: x / np.linalg.norm(x, axis=1, keepdims=True),
}
OMICS_PEERS = {
    "log2": np.log2,
    "log10": np.log10,
    "log1p": np.log1p,
    "sqrt": np.sqrt,
    "asinh": np.arcsinh,
    "rowsum": lambda x: x / x.sum(1, keepdims=True),
    "median": lambda x: x / np.median(x, 1, keepdims=True),
    "pqn": lambda x: x / np.median(x / np.median(x, 0), 1, keepdims=True),
    "sizefactor": divide_by_size_factors,
    "divideby@x0": lambda x: x / x[:, :1],
    "logcpm": lambda x: np.log2(1 + 1e6 * x / x.sum(1, keepdims=True)),
    "clr": compute_log_ratios,
    "hellinger": lambda x: np.sqrt(x / x.sum(1, keepdims=True)),
    "mediancentre": lambda x: x - np.median(x, 1, keepdims=True),
    "logpqn": lambda x: x - np.median(x - np.median(x, 0), 1, keepdims=True),
    "subtract@x0": lambda x: x - x[:, :1],
}


def generate_spectra(rng, row_count, column_count):
    axis = np.linspace(0, 1, column_count)
    peaks = np.exp(-(((axis - rng.random((20, 1))) / 0.01) ** 2))
    backgrounds = 1 + rng.random((row_count, 3)) @ np.vander(axis, 3).T
    return rng.random((row_count, 20)) @ peaks + backgrounds + rng.normal(0, 0.01, (row_count, column_count))


def generate_intensities(rng, row_count, column_count):
    return rng.lognormal(rng.normal(10, 2, column_count), 0.5, (row_count, column_count))


def compare_steps(description, texts, values, peer):
    names = [f"x{index}" for index in range(values.shape[1])]
    columns = [Column(name, Role.VARIABLE, index) for index, name in enumerate(names)]
    table = Table(tuple(columns), ChunkedMatrix.from_array(values))
    rows = LocalRows.from_table(table, columns, (), "")
    apply_steps = partial(fit_chain, rows, names, texts, ())
    assert_allclose(apply_steps()[1].data.to_array()[:20], peer(values)[:20], rtol=1e-6, atol=1e-6)
    seconds, peer_seconds = time_function(apply_steps), time_function(partial(peer, values))
    print_result(f"{description}, {len(values):,} × {len(names):,}", 1000 * seconds, 1000 * peer_seconds, "2×", "ms")


def benchmark_steps(spectra_shapes=SPECTRA_SHAPES, omics_shapes=OMICS_SHAPES, survey_shapes=SURVEY_SHAPES):
    rng = np.random.default_rng(0)
    for generate, shapes, peers in (
        (generate_spectra, spectra_shapes, SPECTRA_PEERS),
        (generate_intensities, omics_shapes, OMICS_PEERS),
    ):
        for shape in shapes:
            values = generate(rng, *shape)
            for text, peer in peers.items():
                if peer is subtract_baselines and not find_spec("pybaselines"):
                    print("pybaselines is not installed, so the baseline is not timed.")
                else:
                    compare_steps(f"`{text}`", (text,), values, peer)
    for shape in survey_shapes:
        values = np.asarray(generate_intensities(rng, *shape), order=get_memory_order(shape[1]))
        texts = tuple(f"log10@x{index}" for index in range(LOGGED_COUNT))
        compare_steps(f"`log10@COLUMN` for {LOGGED_COUNT} columns", texts, values, log_columns)
