"""Regenerates the simulated examples of the welcome screen: `python -m tests.simulated_examples`."""

from pathlib import Path

import numpy as np
import pandas as pd

OUTPUT_DIRECTORY = Path(__file__).parents[1] / "resources" / "examples"
# Of water, protein, starch and fat: the centre and the width of each band, in nm, and its height.
BANDS = (
    ((1450, 45, 1.6), (1940, 50, 3.0)),
    ((1510, 30, 0.8), (2055, 28, 1.2), (2180, 32, 1.4)),
    ((1200, 45, 0.15), (1570, 80, 0.3), (2100, 60, 0.6), (2280, 45, 0.5), (2490, 70, 0.8)),
    ((1210, 22, 1.0), (1725, 16, 2.2), (1762, 14, 1.5), (2310, 15, 3.2), (2348, 14, 2.4)),
)
FLOURS = {"Wheat": (0.13, 0.13, 0.70, 0.015), "Rye": (0.13, 0.08, 0.73, 0.017), "Oat": (0.11, 0.14, 0.64, 0.06)}
# Each solute's median, its loadings on farming and on urban runoff, and its detection limit.
SOLUTES = {
    "Nitrate (mg/L)": (4, (1.1, 0.1), 0.5),
    "Phosphate (mg/L)": (0.12, (0.8, 0.6), 0.02),
    "Potassium (mg/L)": (3, (0.7, 0.2), 0.1),
    "Calcium (mg/L)": (35, (0.5, 0.1), 1),
    "Sodium (mg/L)": (14, (0.1, 0.8), 1),
    "Chloride (mg/L)": (22, (0.2, 0.9), 1),
    "Zinc (µg/L)": (12, (-0.1, 1.1), 2),
    "Iron (µg/L)": (150, (-0.6, -0.1), 10),
}
ANSWERS = "Strongly disagree", "Disagree", "Neither agree nor disagree", "Agree", "Strongly agree"
# The factor that each item measures, and its loading.
ITEMS = {
    "The lectures were clear": (0, 0.8),
    "I had time for the reading": (1, 0.75),
    "I knew other students well": (2, 0.8),
    "The examples helped me": (0, 0.7),
    "The deadlines were fair": (1, 0.8),
    "Group work went well": (2, 0.7),
    "The feedback was useful": (0, 0.7),
    "I often fell behind": (1, -0.7),
    "I felt welcome": (2, 0.75),
    "I often felt lost in class": (0, -0.65),
    "The workload was manageable": (1, 0.8),
    "I studied mostly alone": (2, -0.6),
}


def simulate_spectra(rng):
    """Mixtures of four constituents, with the offset and the gain that particle size causes."""
    wavelengths, flours = np.arange(1100, 2501, 8), np.repeat(list(FLOURS), 15)
    constituents = [
        sum(height * np.exp(-(((wavelengths - centre) / width) ** 2) / 2) for centre, width, height in bands)
        for bands in BANDS
    ]
    fractions = rng.normal([FLOURS[flour] for flour in flours], (0.005, 0.009, 0.01, 0.004))
    gains, offsets = rng.normal([[[1]], [[0.2]]], [[[0.12]], [[0.05]]], (2, len(flours), 1))
    absorbances = rng.normal(gains * (fractions @ constituents + wavelengths / 10_000) + offsets, 0.0005)
    table = pd.DataFrame(absorbances.round(4), columns=[f"{wavelength} nm" for wavelength in wavelengths])
    table.insert(0, "Flour", flours)
    return table.set_axis(pd.Index([f"Scan {number}" for number in range(1, len(flours) + 1)], name="Sample"))


def simulate_counts(rng, gene_count=600):
    """Negative binomial counts with unequal library sizes. Each treatment changes a tenth of the genes."""
    columns, levels = {}, rng.lognormal(4.5, 1.8, gene_count)
    for treatment in ("Control", "Heat", "Drought"):
        is_changed = (rng.random(gene_count) < 0.1) & (treatment != "Control")
        means = levels * 2 ** (is_changed * rng.normal(0, 2, gene_count))
        for replicate in range(1, 5):
            columns[f"{treatment}_{replicate}"] = rng.poisson(rng.gamma(25, means * rng.uniform(0.5, 2) / 25))
    return pd.DataFrame(columns, pd.Index([f"gene{number:04}" for number in range(1, gene_count + 1)], name="gene_id"))


def simulate_questionnaire(rng, respondent_count=200):
    """Three correlated factors, cut into five answers, of which a few are missing."""
    is_online = rng.random(respondent_count) < 0.4
    factors = rng.multivariate_normal(np.zeros(3), 0.75 * np.eye(3) + 0.25, respondent_count)
    factors += np.outer(is_online - 0.4, (0, 0.5, -1.2))
    columns = {"Attendance": np.where(is_online, "Online", "On campus")}
    for item, (factor, loading) in ITEMS.items():
        answers = np.take(
            ANSWERS,
            np.digitize(rng.normal(loading * factors[:, factor], np.sqrt(1 - loading**2)), (-1.5, -0.7, 0.1, 1.1)),
        )
        columns[item] = np.where(rng.random(respondent_count) < 0.01, "", answers)
    return pd.DataFrame(
        columns, pd.Index([f"R{number:03}" for number in range(1, respondent_count + 1)], name="Respondent")
    )


def simulate_water(rng):
    """Lognormal concentrations in three catchments, with the laboratory's detection limits."""
    land_uses = np.repeat(["Forest", "Farmland", "Town"], 16)
    factors = rng.normal(np.repeat([(-1, -1), (1.2, -0.4), (0, 1.2)], 16, axis=0), 0.55)
    columns = {"Land use": land_uses, "pH": rng.normal(7.2 + factors @ (0.25, 0.15), 0.2).round(1)}
    for name, (median, loadings, limit) in SOLUTES.items():
        concentrations = median * rng.lognormal(factors @ loadings, 0.4)
        columns[name] = [f"{value:.3g}" if value >= limit else f"<{limit}" for value in concentrations]
    return pd.DataFrame(columns, pd.Index([f"W{number:02}" for number in range(1, len(factors) + 1)], name="Site"))


if __name__ == "__main__":
    for simulate in (simulate_spectra, simulate_counts, simulate_questionnaire, simulate_water):
        path = OUTPUT_DIRECTORY / f"{simulate.__name__.removeprefix('simulate_')}.csv"
        simulate(np.random.default_rng(0)).to_csv(path, lineterminator="\n")
