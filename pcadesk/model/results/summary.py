"""Summaries of an analysis: the status line, the table of settings, and the contents of `summary.json`."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from pcadesk import __version__
from pcadesk.core.analysis import Analysis
from pcadesk.core.data.display_names import replace_quoted_names
from pcadesk.core.data.table import Column, Table
from pcadesk.core.formatting import format_count, format_list, format_names, format_percent, shorten_text
from pcadesk.core.messages import Diagnostic
from pcadesk.core.methods.classical import CLASSICAL_PCA
from pcadesk.core.methods.rotation import ROTATIONS
from pcadesk.core.preprocessing.scaling import SCALINGS
from pcadesk.core.preprocessing.step_groups import group_steps, list_step_phrases
from pcadesk.core.projection import ProjectedRows
from pcadesk.io.source import Source
from pcadesk.model.cluster_text import summarise_clusters
from pcadesk.model.options import OPTIONS, STYLE_SECTIONS
from pcadesk.model.results.lazy_table import LazyTable, build_text_column
from pcadesk.model.state import PipelineState

_ALWAYS_LISTED_OPTIONS = ("components", "scale", "match", "missing")
_MAX_CAPTION_NAME_COUNT = 3


def get_categorical_analysis_name(analysis: Analysis) -> str:
    """Return `MCA` or `FAMD` for classical PCA that has categorical variables, and otherwise an empty string."""
    if not analysis.preprocessed.levels or analysis.method is not CLASSICAL_PCA:
        return ""
    return "FAMD" if analysis.preprocessed.numeric_count else "MCA"


def describe_preprocessing(analysis: Analysis, has_scaling: bool = True) -> str:
    """Return the steps as a phrase, such as "log₁₀-transformed, centred and standardised". It is empty for MCA."""
    preprocessed = analysis.preprocessed
    phrases = list_step_phrases(preprocessed.chain.texts)
    if has_scaling:
        phrases += ["batch-corrected"] * (preprocessed.batch_count > 1)
        phrases.append(SCALINGS[analysis.settings.decomposition.scale].phrase)
    return replace_quoted_names(", ".join(phrases), analysis.table) if preprocessed.numeric_count else ""


def describe_transforms(analysis: Analysis) -> str:
    """Return a short sentence on the values of --transform for a printed caption, or an empty string if none."""
    chain, phrases = analysis.preprocessed.chain, []
    for step, columns in group_steps(chain.texts):
        indices = set(map(chain.find_input, columns))
        other_names = [name for index, name in enumerate(chain.input_names) if index not in indices] if columns else []
        if not other_names:
            scope = ""
        elif len(columns) <= _MAX_CAPTION_NAME_COUNT:
            scope = f" in {format_names(columns)}"
        elif len(other_names) <= _MAX_CAPTION_NAME_COUNT:
            scope = f" except in {format_names(other_names)}"
        else:
            scope = f" in {len(indices):,} of {len(chain.input_names):,} variables"
        phrases.append(step.format_phrase() + scope)
    text = replace_quoted_names(", then ".join(phrases), analysis.table)
    return f"For the PCA, values were {text}." if text else ""


def _list_status_parts(analysis: Analysis) -> tuple[str, str, str, str]:
    """Return the size, the preprocessing, the method and the rotation. The last two are empty by default."""
    n, p = analysis.fit.z.shape[0], len(analysis.preprocessed.source_variables)
    size = f"{format_count(n, 'sample')} × {format_count(p, 'variable')}"
    method = get_categorical_analysis_name(analysis) if analysis.method is CLASSICAL_PCA else analysis.method.label
    rotation = ROTATIONS[analysis.settings.components.rotate].phrase if analysis.rotation else ""
    return size, describe_preprocessing(analysis), method, rotation


def format_status_line(analysis: Analysis) -> str:
    """Return the line that accompanies every result: size, preprocessing, method, rotation and convention."""
    return "  ·  ".join(filter(None, [*_list_status_parts(analysis), analysis.fit.convention.phrase]))


def format_caption_sentence(state: PipelineState) -> str:
    """Return a text such as "PCA of 45 samples × 176 variables; centred but not scaled.", after any analysis name."""
    size, preprocessing, method, rotation = _list_status_parts(state.require_analysis())
    text = "; ".join(filter(None, [f"{method or 'PCA'} of {size}", preprocessing, rotation]))
    return ": ".join(filter(None, [state.document.analyses.shown_name, f"{text}."]))


def format_named_status_line(state: PipelineState) -> str:
    """Return `format_status_line` of the active analysis, after its name if the project has several."""
    return "  ·  ".join(
        filter(None, [state.document.analyses.shown_name, format_status_line(state.require_analysis())])
    )


def describe_retained_components(analysis: Analysis) -> str:
    """Return a text such as "2 of 4, explaining 95.8%"."""
    spectrum, retained_count = analysis.spectrum, analysis.retained_count
    available_text = analysis.computed_count if spectrum.is_complete else f"up to {spectrum.max_component_count:,}"
    percentage = format_percent(analysis.variance_ratios[:retained_count].sum())
    return f"{retained_count:,} of {available_text}, explaining {percentage}"


def _get_option_values(state: PipelineState) -> dict[str, Any]:
    """Return the value of every option but those of the style, keyed by its public name."""
    document = state.resolve_document()
    values = {
        name: document.get_value(option) for name, option in OPTIONS.items() if option.section not in STYLE_SECTIONS
    }
    values["components"] = document.settings.components.rule
    if values["annotations"]:
        values["annotations"] = Source(values["annotations"]).name  # shared outputs must not reveal the directory
    return values


def build_settings_table(state: PipelineState) -> LazyTable:
    """Return a table of the options that differ from their defaults, and of those in _ALWAYS_LISTED_OPTIONS."""
    document = state.document
    values = _get_option_values(state)
    entries = {
        "Program": f"PCA Desk {__version__}",
        "Table": document.source.name,
        "Analysis": format_named_status_line(state),
    }
    for name, value in values.items():
        if value != (option := OPTIONS[name]).default or name in _ALWAYS_LISTED_OPTIONS:
            items = value if isinstance(value, tuple) else ["yes" if value is True else value]
            item_texts = [option.choices[item].label if item in option.choices else str(item) for item in items[:200]]
            text = shorten_text(format_list(item_texts, 200, len(items)), 5000)
            entries[f"{option.label} ({option.flag})"] = text or repr(value)
    return LazyTable(
        "Settings",
        np.arange(len(entries)),
        [build_text_column("setting", list(entries)), build_text_column("value", list(entries.values()))],
    )


def _list_display_names(table: Table, columns: Iterable[Column]) -> list[str]:
    return [table.get_display_name(column.name) for column in columns]


def build_analysis_summary(state: PipelineState) -> dict[str, Any]:
    """Return the entries of `summary.json` that every `pcadesk run` writes."""
    analysis = state.require_analysis()
    return {
        "version": __version__,
        "source": state.document.source.name,
        **({"analysis": name} if (name := state.document.analyses.shown_name) else {}),
        "rows": analysis.table.row_count,
        "rows_used": analysis.fit.z.shape[0],
        "variables": _list_display_names(analysis.table, analysis.preprocessed.source_variables),
        "annotations": _list_display_names(analysis.table, analysis.table.annotations),
        "missing_cells": analysis.preprocessed.missing_cell_count,
        "components": analysis.retained_count,
        "eigenvalues": analysis.eigenvalues.tolist(),
        "method": format_status_line(analysis),
        "settings": _get_option_values(state),
        **summarise_clusters(analysis),
    }


def build_projection_summary(projected: ProjectedRows) -> dict[str, Any]:
    """Return the entries of `summary.json` that every `pcadesk apply` writes."""
    projection = projected.projection
    numeric_names = [name for name in projection.variable_names if name not in projection.levels]
    return {
        "version": __version__,
        "rows": projected.table.row_count,
        "variables": list(map(projected.table.get_display_name, [*numeric_names, *projection.category_names])),
        "annotations": _list_display_names(projected.table, projected.table.annotations),
        "missing_cells": projected.missing_cell_count,
        "components": len(projection.variances),
        "settings": {
            "confidence": projection.limit_settings.confidence,
            "outlier-confidence": projection.limit_settings.outlier_confidence,
        },
    }


def serialize_diagnostics(diagnostics: Iterable[Diagnostic]) -> list[dict[str, str]]:
    return [{"code": diagnostic.code, "text": diagnostic.text} for diagnostic in diagnostics]
