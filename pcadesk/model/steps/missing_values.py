"""Zeros as missing values, and the imputation that precedes the transforms, as steps."""

from collections.abc import Iterator

from pcadesk.core.edits import Change, append, assign, remove_items
from pcadesk.core.preprocessing.imputation import IMPUTATIONS, Substitute
from pcadesk.core.settings import PreprocessingSettings
from pcadesk.io.options import ReadOptions
from pcadesk.model.document import Document
from pcadesk.model.state import PipelineState
from pcadesk.model.steps.option_step import OptionStep
from pcadesk.model.steps.step import TableStep

ZEROS_AS_MISSING = append(ReadOptions, missing_codes=(0.0,))
_SUBSTITUTION_TEXTS = {
    Substitute.LOW: "Impute low values",
    Substitute.LOW_LOGARITHM: "Impute low logarithms",
    Substitute.LOW_IF_CENSORED: "Impute low values (automatic)",
    Substitute.ZERO: "Missing values as zero",
}


class _ZerosStep(OptionStep):
    """It leaves the other missing-value codes as they are."""

    def is_active(self, document: Document) -> bool:
        return 0 in document.read_options.missing_codes

    def list_resets(self, document: Document) -> list[Change]:
        return [assign(ReadOptions, missing_codes=remove_items(document.read_options.missing_codes, [0]))]

    def list_restorations(self, document: Document) -> list[Change]:
        return [ZEROS_AS_MISSING] if super().list_restorations(document) else []


class _SubstitutionStep(OptionStep):
    """Without it the values are estimated, since the default of --missing could impute them low again."""

    def is_active(self, document: Document) -> bool:
        return _get_substitute(document) is not None

    def list_resets(self, document: Document) -> list[Change]:
        return [assign(PreprocessingSettings, missing="estimate")]

    def iter_steps(self, state: PipelineState) -> Iterator[TableStep]:
        """The automatic choice is listed only if it imputed low values."""
        is_automatic = _get_substitute(state.document) is Substitute.LOW_IF_CENSORED
        if not is_automatic or (state.analysis and state.analysis.preprocessed.missing.low_value_count):
            yield from super().iter_steps(state)


def _get_substitute(document: Document) -> Substitute | None:
    return IMPUTATIONS[document.settings.preprocessing.missing].substitute


def _describe_substitution(_: PipelineState, document: Document) -> str:
    return _SUBSTITUTION_TEXTS[_get_substitute(document) or Substitute.LOW]


ZEROS_STEP = _ZerosStep("zeros", "Zeros as missing", ("missing-code",), lambda *_: "Zeros as missing")
SUBSTITUTION_STEP = _SubstitutionStep("substitution", "Impute low values or zero", ("missing",), _describe_substitution)
