"""Seeded generators of tables of each kind of data that has a preset, and of look-alikes that must get none."""

import numpy as np

from pcadesk.core.data.chunked_matrix import ChunkedMatrix
from pcadesk.core.data.table import Column, FeatureKind, Role, Table


def build_table(values, names=None, feature_kind=None):
    names = [f"V{index + 1}" for index in range(values.shape[1])] if names is None else map(str, names)
    missing_counts = np.isnan(values).sum(axis=0).tolist()
    columns = (Column(name, Role.VARIABLE, i, missing_count=missing_counts[i]) for i, name in enumerate(names))
    return Table(tuple(columns), ChunkedMatrix.from_array(values.astype(float)), feature_kind=feature_kind)


def generate_abundances(rng, column_count, level, spread=2.0, row_count=None):
    """Return log-normal values with a level for each column, a factor for each row, and two groups of rows."""
    row_count = row_count or rng.integers(6, 40)
    logs = rng.normal(level, spread, column_count) + rng.normal(0, 0.3, (row_count, 1))
    logs += np.outer(np.arange(row_count) % 2, rng.normal(0, 0.7, column_count))
    return np.exp(logs + rng.normal(0, 0.25, logs.shape))


def generate_curves(rng, point_count, peak_count, width, noise):
    """Return mixtures of Gaussian peaks, whose `width` is in points, on a varying baseline."""
    row_count, points = rng.integers(8, 60), np.arange(point_count)
    centres = (np.arange(peak_count) + rng.uniform(0.2, 0.8, peak_count)) * point_count / peak_count
    peaks = np.exp(-0.5 * ((points - centres[:, None]) / width) ** 2) * rng.uniform(0.3, 1, (peak_count, 1))
    curves = rng.normal(1, 0.08, (row_count, peak_count)) @ peaks + rng.uniform(0, 0.2, (row_count, 1))
    return curves + rng.normal(0, noise, curves.shape)


def generate_named_counts(rng):
    return build_table(rng.poisson(generate_abundances(rng, rng.integers(30, 3000), 4)), None, FeatureKind.GENE)


def generate_large_counts(rng):
    return build_table(rng.poisson(generate_abundances(rng, rng.integers(600, 5000), rng.uniform(-2, 5))))


def generate_small_counts(rng):
    return build_table(rng.poisson(generate_abundances(rng, rng.integers(60, 300), 3)))


def generate_estimated_counts(rng):
    values = generate_abundances(rng, 4000, 6)
    return build_table(np.where(values < 5, 0, values).round(2), None, FeatureKind.GENE)


def generate_tpm(rng):
    values = generate_abundances(rng, 3000, 0, 3)
    return build_table((1e6 * values / values.sum(axis=1, keepdims=True)).round(1), None, FeatureKind.GENE)


def generate_microarray(rng):
    values = generate_abundances(rng, 2000, 5.5, 1.4)
    return build_table(values + rng.normal(0, rng.choice([0, 20]), values.shape), None, FeatureKind.GENE)


def generate_proteins(rng):
    values = generate_abundances(rng, rng.integers(40, 3000), rng.uniform(8, 20)).round(rng.choice([0, 2]))
    values[values < np.percentile(values, 10)] = rng.choice([0, np.nan])
    return build_table(values, None, FeatureKind.PROTEIN)


def generate_peaks(rng, feature_kind=FeatureKind.METABOLITE):
    values = generate_abundances(rng, count := rng.integers(150, 1500), 10, 1.5)
    values[rng.random(values.shape) < rng.uniform(0, 0.6)] = 0
    return build_table(values, np.sort(rng.uniform(80, 900, count)).round(4), feature_kind)


def generate_peak_heights(rng):
    return build_table(generate_abundances(rng, 600, 6).round(), None, FeatureKind.METABOLITE)


def generate_unnamed_peaks(rng):
    return generate_peaks(rng, None)


def generate_taxa(rng):
    counts = rng.poisson(generate_abundances(rng, rng.integers(20, 800), 1))
    values = counts if rng.random() < 0.5 else counts / counts.sum(axis=1, keepdims=True)
    return build_table(values, None, FeatureKind.TAXON)


def generate_community(rng, site_count=30, species_count=40):
    """Return the counts of species that each have an optimum on a gradient, along which the sites are in order."""
    distances = np.linspace(0, 1, site_count)[:, None] - rng.uniform(0, 1, species_count)
    return rng.poisson(rng.lognormal(0.5, 1.3, species_count) * np.exp(-0.5 * (distances / 0.18) ** 2)).astype(float)


def generate_species(rng):
    return build_table(generate_community(rng), None, FeatureKind.SPECIES)


def generate_unnamed_species(rng):
    return build_table(generate_community(rng))


def generate_near_infrared(rng):
    values = generate_curves(rng, count := rng.integers(60, 700), rng.integers(1, 6), count / 15, 0.0005)
    prefix = rng.choice(["", "X", "nm_"])
    return build_table(values, [f"{prefix}{position:.0f}" for position in 900 + 1.6 * np.arange(count)])


def generate_headerless_spectra(rng):
    return build_table(generate_curves(rng, 400, 6, 12, 0.001))


def generate_raman(rng):
    values = generate_curves(rng, 1000, 12, rng.uniform(2, 6), rng.uniform(0.002, 0.05))
    return build_table(values, np.linspace(1800, 200, 1000).round(2))


def generate_nmr_bins(rng):
    values = np.abs(generate_curves(rng, 230, 30, rng.uniform(0.8, 1.5), 0.01))
    return build_table(values, np.delete(np.arange(9.98, 0.4, -0.04), np.s_[125:135]).round(2))


def generate_compositions(rng):
    return build_table((100 * rng.dirichlet(rng.uniform(8, 40, rng.integers(3, 12)), 40)).round(2))


def generate_oxides(rng):
    return build_table(100 * rng.dirichlet([300, 60, 40, 20, 10], 40) * rng.normal(1, 0.008, (40, 1)))


# The preset, and whether it must be applied (True), must only be offered (False), or may be either (None).
KINDS = {
    generate_named_counts: ("counts", True),
    generate_large_counts: ("counts", True),
    generate_small_counts: ("counts", False),
    generate_estimated_counts: ("counts", True),
    generate_tpm: ("intensities", True),
    generate_microarray: ("intensities", True),
    generate_proteins: ("proteomics", True),
    generate_peaks: ("metabolomics", True),
    generate_peak_heights: ("metabolomics", True),
    generate_unnamed_peaks: ("intensities", False),
    generate_taxa: ("microbiome", True),
    generate_species: ("species", True),
    generate_unnamed_species: ("species", False),
    generate_near_infrared: ("spectra", True),
    generate_headerless_spectra: ("spectra", None),
    generate_raman: ("spectra", None),
    generate_nmr_bins: ("spectra", None),
    generate_compositions: ("compositions", True),
    generate_oxides: ("compositions", False),
}


def generate_survey(rng):
    """Return Likert items, followed by whole numbers of other sizes, such as income and response times."""
    row_count, item_count = rng.integers(20, 300), rng.integers(60, 200)
    items = np.clip(rng.normal(3, 1, (row_count, item_count)).round(), 1, rng.choice([5, 7]))
    others = generate_abundances(rng, rng.integers(1, item_count), 8, 1, row_count).round()
    return build_table(np.hstack([items, others]))


def generate_pixels(rng):
    is_inked = rng.random((200, 784)) < np.exp(rng.uniform(-5, -0.5, 784))
    return build_table(is_inked * np.minimum(rng.integers(30, 400, (200, 784)), 255))


def generate_genotypes(rng):
    return build_table(rng.binomial(2, np.exp(rng.uniform(-4, -0.7, 900)), (80, 900)))


def generate_indicators(rng):
    """Return blocks of series that share a unit, as tables of economic indicators have them."""
    levels = np.repeat(10.0 ** rng.permutation(5), rng.integers(8, 40))
    return build_table(levels * rng.lognormal(0, 0.15, (25, len(levels))) * rng.lognormal(0, 0.2, len(levels)))


def generate_numbered_samples(rng):
    """Return features in rows under sample IDs, whose batches differ in level."""
    batch_levels = np.repeat(rng.normal(0, 1, 4), rng.integers(10, 30))
    values = rng.normal(10, 2, (60, 1)) + batch_levels + rng.normal(0, 0.3, (60, len(batch_levels)))
    return build_table(values, rng.choice([1, 101, 1001, 20240001]) + np.arange(len(batch_levels)))


def generate_yearly_series(rng):
    values = np.cumsum(np.cumsum(rng.normal(0.1, 1, (30, 60)), axis=1), axis=1) + 5000
    return build_table(values, np.strings.add(rng.choice(["", "X"]), np.arange(1960, 2020).astype(str)))


def generate_growth_curves(rng):
    times = np.arange(100) * rng.choice([1, 10, 600])
    values = 1 / (1 + np.exp(-(np.arange(100) - rng.uniform(30, 60, (24, 1))) / 8))
    return build_table(values + rng.normal(0, 0.002, values.shape), times)


def generate_logged_features(rng):
    values = np.log2(1 + generate_abundances(rng, 800, rng.choice([0, 3, 15]), 2.5))
    return build_table(values, None, FeatureKind(rng.choice(["genes", "proteins", "metabolites"])))


def generate_log_ratios(rng):
    return build_table(rng.standard_t(3, (12, 900)), None, FeatureKind.PROTEIN)


def generate_stable_measurements(rng):
    """Return independent variables whose means happen to sum to 100."""
    return build_table(rng.normal([50, 30, 15, 5], 0.3, (40, 4)) + rng.normal(0, 0.1, (40, 1)))


LOOK_ALIKES = (
    generate_survey,
    generate_pixels,
    generate_genotypes,
    generate_indicators,
    generate_numbered_samples,
    generate_yearly_series,
    generate_growth_curves,
    generate_logged_features,
    generate_log_ratios,
    generate_stable_measurements,
)
