"""Questionnaires with a known structure, as data frames and as a labelled SPSS file."""

import numpy as np
import pandas as pd
import pyreadstat

ANSWER_LABELS = dict(enumerate(("Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"), 1))


def generate_answers(rng, row_count=300, item_count=8, loading=0.75, thresholds=(-1.2, -0.4, 0.3, 1), missing=0):
    """Cut normal variables, which load alternately on two independent factors, into answers from 1."""
    factors = rng.standard_normal((row_count, 2))[:, np.arange(item_count) % 2]
    latent = loading * factors + np.sqrt(1 - loading**2) * rng.standard_normal(factors.shape)
    answers = np.where(rng.random(latent.shape) < missing, np.nan, np.searchsorted(thresholds, latent) + 1.0)
    return pd.DataFrame(answers, columns=[f"q{index + 1}" for index in range(item_count)])


def write_labelled_survey(rng, path, row_count=120):
    """Write items with the user-missing code 9, a labelled group, a date, a string and an empty case at index 4."""
    frame = generate_answers(rng, row_count, missing=0.03).fillna(9)
    item_names = list(frame)
    frame.iloc[4] = 9
    frame.insert(0, "id", np.arange(1001.0, 1001 + row_count))
    frame["sex"], frame["town"] = rng.integers(1, 3, row_count), rng.choice(["Köln", "Oslo", "?"], row_count)
    frame["visit"] = 13_900_032_000 + 86_400.0 * np.arange(row_count)
    pyreadstat.write_sav(
        frame,
        path,
        file_label="Wave 1",
        column_labels={name: f"How true is statement {name[1:]}?" for name in item_names} | {"sex": "Sex at birth"},
        variable_value_labels=dict.fromkeys(item_names, ANSWER_LABELS | {9: "Refused"})
        | {"sex": {1: "Female", 2: "Male", 3: "Other"}, "town": {"?": "Unknown"}},
        missing_ranges={name: [9, {"lo": 97, "hi": 99}] for name in item_names} | {"town": ["?"]},
        variable_measure=dict.fromkeys(item_names, "ordinal") | {"sex": "nominal"},
        variable_format=dict.fromkeys(item_names, "F1.0") | {"visit": "DATE11"},
    )
    return path
