"""A simulated peak table with blanks, QC samples and features of known quality."""

import numpy as np
import pandas as pd

CLASSES = ["Blank"] * 3 + ["QC"] * 5 + ["control"] * 8 + ["treated"] * 8
# The features that each filter should remove. SPECIFIC is detected only in the treated samples and in their pool.
CONTAMINANTS, NOISY, RARE, SPECIFIC = range(10), range(10, 16), range(16, 20), range(20, 24)


def generate_peak_table(rng, feature_count=60, classes=CLASSES):
    """Return a DataFrame with a row for each injection: its `class`, and the features f0, f1, …."""
    classes = np.array(classes)
    is_blank, is_qc, is_treated = (classes == name for name in ("Blank", "QC", "treated"))
    shape = len(classes), feature_count
    logarithms = rng.standard_normal(shape) * np.where(is_qc, 0.05, 0.3)[:, None]
    logarithms[is_treated, 24:40] += 1
    logarithms[np.ix_(is_qc, NOISY)] += np.resize([-1, 1], is_qc.sum())[:, None]
    values = np.exp(logarithms + rng.uniform(8, 15, feature_count))
    values[is_blank, len(CONTAMINANTS) :] *= rng.choice([0, 0.002], feature_count - len(CONTAMINANTS))
    values[np.ix_(~is_qc & (np.arange(len(classes)) % 8 > 0), RARE)] = 0
    values[np.ix_(~is_qc & ~is_treated, SPECIFIC)] = 0
    labels = pd.Index([f"inj{index + 1:02}x" for index in range(len(classes))], name="sample")
    frame = pd.DataFrame(values.round(1), labels).add_prefix("f")
    frame.insert(0, "class", classes)
    return frame
