import numpy as np
import pandas as pd

from tests.io.examples.clean import CLEAN_FRAME, SQUARES, build_csv

RATINGS = pd.DataFrame(np.random.default_rng(0).integers(1, 6, (30, 6))).add_prefix("Q")
LABELS = {1: "Never", 2: "Rarely", 3: "Sometimes", 4: "Often", 5: "Don't know"}

EXAMPLES = [
    lambda path: CLEAN_FRAME.assign(site=np.int8([1, 2] * 6)).to_stata(
        path, value_labels={"site": {1: "north", 2: "south"}}
    ),
    lambda path: RATINGS.astype(np.int8).to_stata(path, write_index=False, value_labels=dict.fromkeys(RATINGS, LABELS)),
    RATINGS.map(LABELS.get).to_csv(index=False),
    RATINGS.assign(age=np.arange(30) % 7 * 5 + 20).to_csv(index=False),
    (RATINGS % 4).assign(age=np.arange(30) % 7 * 5 + 20).replace(1, 0).to_csv(index=False),
    build_csv(Progress=SQUARES, RecordedDate="today"),
]
