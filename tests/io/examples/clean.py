"""A table on which no rule acts. The other modules list `EXAMPLES`: each is CSV text, or writes a file to a path."""

import numpy as np

from tests.tables import build_labelled_dataframe, generate_correlated_matrix

ROW_COUNT = 12
CLEAN_FRAME = build_labelled_dataframe(generate_correlated_matrix(np.random.default_rng(0), ROW_COUNT, 4).round(2))
SQUARES = np.arange(ROW_COUNT) ** 2


def build_csv(**columns):
    """Return CLEAN_FRAME as CSV, with the extra `columns`."""
    return CLEAN_FRAME.assign(**columns).to_csv(lineterminator="\n")
