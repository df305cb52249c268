"""The sentences of the methods paragraph on batch removal."""

from collections.abc import Iterator

import numpy as np

from pcadesk.core.analysis import Analysis
from pcadesk.core.data.column_names import find_named_column
from pcadesk.core.formatting import format_list, format_subject, quote_text
from pcadesk.core.preprocessing.batches.design import is_covariate


def describe_batch_removal(analysis: Analysis) -> Iterator[str]:
    table, preprocessed = analysis.table, analysis.preprocessed
    if not (correction := preprocessed.batch_correction) or preprocessed.batch_count == 1:
        return
    yield (
        f"The additive effects of the {preprocessed.batch_count:,} batches of {quote_text(correction.column)} were "
        "estimated by least squares and subtracted, as by limma's removeBatchEffect (Ritchie et al., 2015)."
    )
    columns = dict.fromkeys(filter(None, (find_named_column(table, name) for name in preprocessed.settings.preserve)))
    if columns:
        terms = [quote_text(column.name) + " (as a linear covariate)" * is_covariate(column) for column in columns]
        yield (
            f"The model preserved {format_list(terms, 20)}, which can exaggerate the preserved differences if the "
            "design is unbalanced."
        )
    if count := np.count_nonzero(correction.encode_rows(table, preprocessed.local_rows.fitted_indices) < 0):
        subject = format_subject(int(count), "sample", "Of the samples, {}")
        yield f"{subject} not corrected, for lack of a batch estimate."
