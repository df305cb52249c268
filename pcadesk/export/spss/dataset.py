"""The contents of an SPSS file, and their reading and writing with pyreadstat."""

import re
import textwrap
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyreadstat

from pcadesk.core.arrays import Floats
from pcadesk.core.messages import InputError
from pcadesk.io.source import Source

_MAX_NAME_BYTES, _MAX_VARIABLE_LABEL_BYTES, _MAX_VALUE_LABEL_BYTES, _MAX_STRING_BYTES = 64, 255, 120, 32767
_MAX_DOCUMENT_LINE_BYTES = 80
_RESERVED_WORDS = frozenset(("all", "and", "by", "eq", "ge", "gt", "le", "lt", "ne", "not", "or", "to", "with"))
_MAX_DECIMAL_COUNT = 5


@dataclass(eq=False)
class Variable:
    name: str  # made valid and unique when it is written
    values: Any  # an array of floats, or of strings
    label: str = ""
    value_labels: dict[Any, str] = field(default_factory=dict)
    measure: str = "scale"
    print_format: str = ""  # such as F8.2 or DATE11; empty for a string of the width of its longest value
    missing_ranges: list[dict[str, Any]] = field(default_factory=list)
    display_width: int = 10


@dataclass(eq=False)
class Dataset:
    variables: list[Variable]
    label: str = ""
    document_lines: list[str] = field(default_factory=list)

    def append_document(self, text: str) -> None:
        """Append the paragraph `text` to what SPSS shows with DISPLAY DOCUMENTS."""
        self.document_lines += textwrap.wrap(text, 64)  # leaves room for characters of several bytes


def infer_number_format(values: Floats) -> str:
    """Return a print format that suits the first of `values`. It does not affect what is stored."""
    sample = values[np.isfinite(values)][:1000]
    magnitude = np.abs(sample).max(initial=0)
    if 0 < magnitude < 1e-3 or magnitude >= 1e15:
        return "E11.3"
    decimal_count = next(
        (n for n in range(_MAX_DECIMAL_COUNT) if (sample.round(n) == sample).all()), _MAX_DECIMAL_COUNT
    )
    return f"F{max(len(f'{-magnitude:.{decimal_count}f}'), 8)}.{decimal_count}"


def read_dataset(source: Source, encoding: str | None) -> Dataset:
    """Read `source` as it is stored: user-missing values keep their codes, and dates stay numbers."""
    with source.report_corruption("SPSS file", pyreadstat.ReadstatError, pyreadstat.PyreadstatError):
        frame, metadata = pyreadstat.read_sav(
            source.path, encoding=encoding, user_missing=True, disable_datetime_conversion=True
        )
    variables = [
        Variable(
            name,
            series.fillna("").to_numpy(object)
            if metadata.readstat_variable_types[name] == "string"
            else series.to_numpy(float),
            metadata.column_names_to_labels.get(name) or "",
            metadata.variable_value_labels.get(name, {}),
            metadata.variable_measure.get(name, "unknown"),
            metadata.original_variable_types.get(name) or "",
            metadata.missing_ranges.get(name, []),
            metadata.variable_display_width.get(name) or 8,
        )
        for name, series in frame.items()
    ]
    return Dataset(variables, metadata.file_label or "", list(metadata.notes))


def _truncate_text(text: str, max_byte_count: int) -> str:
    return text.encode(errors="replace")[:max_byte_count].decode(errors="ignore")


def _replace_invalid_character(character: str) -> str:
    """Return `character` if a name may contain it, or else its plain form, such as 2 for ², or a space."""
    forms = character, unicodedata.normalize("NFKC", character)
    return next((form for form in forms if f"a{form}".isidentifier() or form in tuple(".@#$")), " ")


def make_valid_names(names: Iterable[str]) -> list[str]:
    """Return a valid SPSS name for each of `names`, unique whatever the letter case. An earlier name has priority."""
    used_names, valid_names = set(_RESERVED_WORDS), []
    for name in names:
        stem = "_".join("".join(map(_replace_invalid_character, name)).split())
        stem = stem if stem[:1].isalpha() else f"v{stem}"  # SPSS also allows a leading @, but pyreadstat does not
        suffixes = (f"_{number}" if number > 1 else "" for number in count(1))
        candidates = (_truncate_text(stem, _MAX_NAME_BYTES - len(suffix)).rstrip(".") + suffix for suffix in suffixes)
        valid_names.append(next(candidate for candidate in candidates if candidate.casefold() not in used_names))
        used_names.add(valid_names[-1].casefold())
    return valid_names


def _prepare_strings(variable: Variable) -> tuple[Any, str]:
    """Return the values and the print format of a string `variable`.

    pyreadstat takes the width from the longest value, so the first is padded with spaces, as SPSS pads them all.
    """
    values = [_truncate_text(value, _MAX_STRING_BYTES) for value in variable.values]
    declared_width = int(match[1]) if (match := re.fullmatch(r"A(\d+)", variable.print_format)) else 1
    width = max(declared_width, *(len(value.encode()) for value in (*values, *variable.value_labels)))
    values[0] += " " * (width - len(values[0].encode()))
    return np.array(values, object), f"A{min(width, 255)}"


def write_dataset(dataset: Dataset, names: Sequence[str], path: Path) -> None:
    """Write `dataset` in UTF-8, with the valid `names` for its variables."""
    variables, columns, formats = dict(zip(names, dataset.variables, strict=True)), {}, {}
    for name, variable in variables.items():
        is_string = variable.values.dtype == object
        columns[name], formats[name] = (
            _prepare_strings(variable) if is_string else (variable.values, variable.print_format)
        )
    path.touch()  # raises OSError with the cause, which pyreadstat does not give
    try:
        pyreadstat.write_sav(
            pd.DataFrame(columns, copy=False),
            path,
            file_label=_truncate_text(dataset.label, _MAX_NAME_BYTES),
            column_labels=[_truncate_text(item.label, _MAX_VARIABLE_LABEL_BYTES) or None for item in dataset.variables],
            row_compress=True,
            note=[_truncate_text(line, _MAX_DOCUMENT_LINE_BYTES) for line in dataset.document_lines],
            variable_value_labels={
                name: {code: _truncate_text(label, _MAX_VALUE_LABEL_BYTES) for code, label in item.value_labels.items()}
                for name, item in variables.items()
                if item.value_labels
            },
            missing_ranges={name: item.missing_ranges for name, item in variables.items() if item.missing_ranges},
            variable_display_width={name: item.display_width for name, item in variables.items()},
            variable_measure={name: item.measure for name, item in variables.items()},
            variable_format=formats,
        )
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        raise InputError(f"The SPSS file cannot be written: {error}") from None
