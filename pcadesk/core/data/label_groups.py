"""The groups that row labels suggest, as `ctl_1`, `ctl_2`, `trt_1` and `trt_2` do."""

import os
import re
from collections import Counter
from collections.abc import Iterator

import numpy as np

from pcadesk.core.caching import cache_by_owner
from pcadesk.core.data import arrow
from pcadesk.core.data.column_names import find_named_column
from pcadesk.core.data.table import LABEL_GROUPS_NAME, Column, Role, Table

_MAX_ROW_COUNT = 2000
_MAX_GROUP_COUNT = 12
_MIN_GROUPED_FRACTION = 0.8  # of the rows; the others, such as one blank, are alone in their groups
_SEPARATORS = " _.-/\\"
# A number, with any word for a replicate before it, or a letter that stands apart, at the end of a label.
_REPLICATE_SUFFIX = (
    r"(?i)(?:[ _.-](?:bio|tech)?(?:r|rep|replicate|s|n|no|run))?[ _.#-]*\(?\d+\)?$|(?:[ _.-]|(?<=\d))[a-h]$"
)


@cache_by_owner
def infer_label_groups(table: Table) -> Column | None:
    """Return an annotation with the group of each row, or None unless the labels form a few groups of replicates."""
    if not table.label or table.label.is_numeric or table.row_count > _MAX_ROW_COUNT:
        return None
    labels = _strip_common_affixes(table.get_text(table.label, np.arange(table.row_count)).to_pylist())
    groups = next(filter(_is_grouping, _iter_candidates(labels)), None)
    return Column(LABEL_GROUPS_NAME, Role.ANNOTATION, text=arrow.from_strings(groups)) if groups else None


def _strip_common_affixes(labels: list[str]) -> list[str]:
    """Remove the whole words with which all `labels` start or end, such as a directory and a file extension."""
    prefix = re.sub(r"[^\W_]*$", "", os.path.commonprefix(labels))
    suffix = re.sub(r"^[^\W_]*", "", os.path.commonprefix([label[::-1] for label in labels])[::-1])
    return [label.removeprefix(prefix).removesuffix(suffix) for label in labels]


def _iter_candidates(labels: list[str]) -> Iterator[list[str]]:
    """Yield `labels` without one and two replicate suffixes, and then their words at each index, without numbers."""
    stems = labels
    for _ in range(2):
        yield (stems := [re.sub(_REPLICATE_SUFFIX, "", stem) for stem in stems])
    separator = f"[{re.escape(_SEPARATORS)}]+"
    tokenized = [[token for token in re.split(separator, label) if not token.isdigit()] for label in labels]
    for index in range(min(map(len, tokenized))):
        yield [tokens[index] for tokens in tokenized]


def _is_grouping(names: list[str]) -> bool:
    sizes = Counter(names).values()
    replicated_sizes = [size for size in sizes if size > 1]
    return (
        all(names)
        and len(replicated_sizes) > 1
        and len(sizes) <= _MAX_GROUP_COUNT
        and sum(replicated_sizes) >= _MIN_GROUPED_FRACTION * len(names)
    )


def find_group_column(table: Table, name: str) -> Column | None:
    """Return the column `name`, which may also be the groups that the labels suggest."""
    return find_named_column(table, name) or (infer_label_groups(table) if name == LABEL_GROUPS_NAME else None)
