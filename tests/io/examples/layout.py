import pandas as pd

from tests.io.examples.clean import CLEAN_FRAME, build_csv

EXAMPLES = [
    build_csv() + build_csv(),
    build_csv() + "!series_matrix_table_end\n",
    pd.concat([CLEAN_FRAME, CLEAN_FRAME.sum().to_frame("Total").T]).to_csv(),
]
