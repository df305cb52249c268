"""Decide whether the samples of a table are its rows or its columns."""

from collections.abc import Mapping
from copy import replace

import numpy as np
from msgspec import Struct

from pcadesk.core.arrays import Ints
from pcadesk.core.data import arrow
from pcadesk.core.data.table import FeatureKind, RoleReason
from pcadesk.core.edits import Edit, assign
from pcadesk.core.evidence import Observation, Verdict, weigh_evidence
from pcadesk.core.formatting import format_count, format_sentence, quote_text
from pcadesk.core.messages import Diagnostic
from pcadesk.core.roles import RoleOverrides
from pcadesk.io.detection.omics.feature_names import classify_identifiers, mask_identifiers
from pcadesk.io.detection.omics.profiles import find_run_heading
from pcadesk.io.detection.omics.species import find_species_columns
from pcadesk.io.detection.pivot.recognition import recognize_long_table
from pcadesk.io.detection.roles.column_identity import observe_columns
from pcadesk.io.detection.roles.row_identity import RowIdentity, find_axis_column, identify_rows
from pcadesk.io.detection.roles.sample_columns import SampleColumns, choose_sample_columns
from pcadesk.io.detection.roles.sample_labels import shorten_sample_names
from pcadesk.io.options import ReadOptions
from pcadesk.io.parsed_table import ParsedColumn, ParsedTable
from pcadesk.io.source import MAX_COLUMN_COUNT

_MAX_INSPECTED_ROW_COUNT = 300
_MAX_INSPECTED_COLUMN_COUNT = 100
_MIN_SAMPLE_COUNT = 3
_MIN_FEATURE_COLUMN_COUNT = 20


class Orientation(Struct, frozen=True):
    """Where the samples are, and what follows from it for the file's columns."""

    is_transposed: bool = False
    feature_kind: FeatureKind | None = None
    reasons: Mapping[str, RoleReason] = {}  # for numeric columns that are not analysed
    label: str | None = None  # the column that names the features of a transposed table
    sample_family: str | None = None
    sample_labels: Mapping[str, str] = {}  # by column name, where they differ from it
    diagnostics: tuple[Diagnostic, ...] = ()


SAMPLES_IN_ROWS = Orientation()


def detect_orientation(parsed: ParsedTable, overrides: RoleOverrides) -> Orientation:
    """Weigh the evidence unless `overrides.transpose` is set. No other choice of roles affects the verdict."""
    if parsed.plan.axis_title is not None:
        return _orient_spectra(parsed, overrides)
    if parsed.plan.feature_kind and not overrides.transpose:
        return Orientation(feature_kind=parsed.plan.feature_kind)
    rows = np.arange(0, parsed.numbers.row_count, parsed.numbers.row_count // _MAX_INSPECTED_ROW_COUNT + 1)
    excluded_names, row_count = parsed.get_role_reasons(True), parsed.numbers.row_count
    columns = [column for column in parsed.columns if column.is_numeric and column.name not in excluded_names]
    untransposed = _describe_feature_columns(parsed, columns, rows)
    if parsed.pivot and not overrides.transpose:
        kind = parsed.pivot.feature_kind or untransposed.feature_kind
        return Orientation(feature_kind=kind, label=parsed.columns[0].name if parsed.pivot.index else None)
    if overrides.transpose is False:
        return untransposed
    if not overrides.transpose and (heading := find_run_heading(parsed.plan.column_names)):
        is_offered = recognize_long_table(parsed)  # as a pivot, by `check_long_format`
        return untransposed if is_offered else replace(untransposed, diagnostics=(_describe_long_format(heading),))
    identity = identify_rows(parsed, rows)
    row_verdict = weigh_evidence(identity.observations)
    if untransposed.feature_kind and row_verdict is not Verdict.ACT and not overrides.transpose:
        return untransposed
    if not identity.has_feature_names and (axis := find_axis_column(parsed)):
        identity = replace(identity, label=axis, has_axis=True)
    candidates = [column for column in columns if column.missing_count < row_count and column is not identity.label]
    choice = SampleColumns({column: column.name for column in candidates})
    if identity.has_feature_names and not identity.has_axis:
        if identity.kind is FeatureKind.SPECIES:  # an empty column is a site without species, and no separator
            candidates = [column for column in columns if column is not identity.label]
        choice = choose_sample_columns(parsed, candidates, rows, overrides.family)
    if overrides.transpose:
        return _build_transposed(identity, choice, columns, row_count)
    if len(choice.samples) < _MIN_SAMPLE_COUNT:
        if row_verdict is not Verdict.ACT:
            return untransposed
        return replace(untransposed, diagnostics=(_describe_few_samples(identity, len(choice.samples)),))
    if row_count > MAX_COLUMN_COUNT:
        return untransposed

    observations = [*identity.observations, *observe_columns(parsed, identity, choice.samples, rows)]
    if (verdict := weigh_evidence(observations)) is Verdict.IGNORE:
        return untransposed
    orientation = _build_transposed(identity, choice, columns, row_count) if verdict is Verdict.ACT else untransposed
    diagnostic = _describe_verdict(verdict, observations, len(choice.samples))
    return replace(orientation, diagnostics=(diagnostic, *orientation.diagnostics))


def _describe_long_format(heading: str) -> Diagnostic:
    text = (
        f"Each row is one feature in one {quote_text(heading)}, and not a sample. "
        "Export the matrix with a column for each run instead."
    )
    return Diagnostic("long-form", text, columns=(heading,), is_prominent=True)


def _describe_few_samples(identity: RowIdentity, sample_count: int) -> Diagnostic:
    text = format_sentence(
        f"{identity.observations[0].reason}, but the file has {format_count(sample_count, 'sample')}. "
        "A PCA of samples needs three or more, with a column each. Each point is now a row"
    )
    return Diagnostic("few-samples", text, is_prominent=True)


def _describe_verdict(verdict: Verdict, observations: list[Observation], sample_count: int) -> Diagnostic:
    """Offer the transposition if `verdict` is ASK, and otherwise announce it."""
    reason = max(observations, key=lambda observation: observation.weight).reason
    columns = format_count(sample_count, "column")
    if verdict is Verdict.ASK:
        text = format_sentence(f"{reason}, so the samples may be the {columns}. Each point is now a row")
        edit = Edit("Samples are in columns", assign(RoleOverrides, transpose=True))
        return Diagnostic("transpose", text, edit, is_prominent=True)
    text = format_sentence(f"{reason}, so the {columns} are the samples, and each is a point")
    edit = Edit("Samples are in rows", assign(RoleOverrides, transpose=False))
    return Diagnostic("transposed", text, edit, is_announced=True)


def _orient_spectra(parsed: ParsedTable, overrides: RoleOverrides) -> Orientation:
    """Each row is a spectrum, since the reader or the user's axis has made it so."""
    orientation = Orientation(feature_kind=FeatureKind.WAVELENGTH if parsed.plan.axis_title else None)
    if not overrides.transpose or parsed.plan.parts[0].format.spectra:
        return orientation
    text = "The spectral axis names the columns, so the samples are the rows."
    edit = Edit("Each column is a spectrum", assign(ReadOptions, spectra=True), assign(RoleOverrides, transpose=None))
    return replace(orientation, diagnostics=(Diagnostic("transpose", text, edit, is_prominent=True),))


def _build_transposed(
    identity: RowIdentity, choice: SampleColumns, columns: list[ParsedColumn], row_count: int
) -> Orientation:
    labels = shorten_sample_names(list(choice.samples.values()))
    return Orientation(
        is_transposed=True,
        feature_kind=identity.kind,
        reasons={column.name: RoleReason.EMPTY for column in columns if column.missing_count == row_count}
        | choice.reasons,
        label=identity.label.name if identity.label and (identity.has_feature_names or identity.has_axis) else None,
        sample_family=choice.family,
        sample_labels={
            column.name: label for column, label in zip(choice.samples, labels, strict=True) if label != column.name
        },
        diagnostics=choice.diagnostics,
    )


def _describe_feature_columns(parsed: ParsedTable, columns: list[ParsedColumn], rows: Ints) -> Orientation:
    """Return the orientation with samples in rows. If the columns are features, the few around them are not."""
    diagnostics = tuple(
        Diagnostic("class-row", f"Line {row.line} groups the columns, so it is not a sample.", line=row.line)
        for row in parsed.plan.class_rows
        if row.line != parsed.plan.second_header_line
    )
    names = arrow.from_strings([column.name for column in columns[:: len(columns) // _MAX_INSPECTED_COLUMN_COUNT + 1]])
    if len(columns) < _MIN_FEATURE_COLUMN_COUNT or not (kind := classify_identifiers(names)):
        if not (species := find_species_columns(parsed, columns, rows)):
            return Orientation(diagnostics=diagnostics)
        reasons = {column.name: RoleReason.NOT_FEATURE for column in columns if column not in species}
        return Orientation(feature_kind=FeatureKind.SPECIES, reasons=reasons, diagnostics=diagnostics)
    is_feature = mask_identifiers(
        arrow.from_strings([column.name for column in columns[:_MIN_FEATURE_COLUMN_COUNT]]), kind
    )
    is_uniform = is_feature[is_feature.argmax() :].all()
    reasons = {column.name: RoleReason.NOT_FEATURE for column in columns[: int(is_feature.argmax())] if is_uniform}
    return Orientation(feature_kind=kind, reasons=reasons, diagnostics=diagnostics)
