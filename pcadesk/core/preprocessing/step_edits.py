"""The edits that mend a step which cannot take the values. Each is checked against all the fitted rows."""

from collections.abc import Iterator, Sequence
from copy import replace
from functools import cached_property

import numpy as np

from pcadesk.core.arrays import Bools, Floats
from pcadesk.core.edits import Edit, append, assign
from pcadesk.core.formatting import format_count, format_names, shorten_text
from pcadesk.core.messages import InputError
from pcadesk.core.preprocessing.chain import StepChain, StepValueError, build_step_edit, fit_chain
from pcadesk.core.preprocessing.exclusion import build_exclusion_change
from pcadesk.core.preprocessing.local_rows import LocalRows, get_local_rows
from pcadesk.core.preprocessing.row_source import RowSource
from pcadesk.core.preprocessing.state import PreprocessingState
from pcadesk.core.preprocessing.steps.elementwise import adapt_to_scale
from pcadesk.core.preprocessing.steps.reference_column import DivideByColumn, ReferenceColumnStep, SubtractColumn
from pcadesk.core.preprocessing.steps.registry import format_step_text, parse_step
from pcadesk.core.preprocessing.steps.step import Step
from pcadesk.core.roles import RoleOverrides
from pcadesk.core.settings import PreprocessingSettings

_SAMPLE_CELL_COUNT = 500_000
_MIN_REMAINING_ROW_COUNT = 3


class ZeroValueError(InputError):
    """A step fails because the table has zeros. The model layer offers to read them as missing values."""


def build_replacement_edit(texts: tuple[str, ...], index: int, text: str) -> Edit:
    return build_step_edit(f"Use {parse_step(text).format_label()} instead", texts, index, text)


def build_subtractive_edit(chain: StepChain, index: int) -> Edit | None:
    """Return the edit that replaces the step at `index`, which divides, by its counterpart for logarithms, if any."""
    if _is_reference_untransformed(chain, step := chain.steps[index]):  # which is no logarithm
        return None
    text = format_step_text(step.subtractive_step, chain.texts[index].partition("@")[2])
    return build_replacement_edit(chain.texts, index, text)


def _is_reference_untransformed(chain: StepChain, step: Step) -> bool:
    """Whether `step` normalises to a column that the earlier steps do not transform."""
    return isinstance(step, ReferenceColumnStep) and chain.find_input(step.reference) is None


def validate_step_order(chain: StepChain) -> None:
    """Raise InputError if a step would divide logarithms, or subtract an untransformed column from them."""
    texts = chain.texts
    log_index = next((index for index, step in enumerate(chain.steps) if step.is_logarithmic), len(texts))
    for index, step in enumerate(chain.steps[log_index:], log_index):
        logarithm, subject = chain.steps[log_index], f"the logarithms that {texts[log_index]} gives before it"
        if step.subtractive_step:
            error = chain.build_error(index, f"divides, which does not normalise {subject}.")
            label, text = "Move it", texts[index]
            subtractive_edit = None if logarithm.column else build_subtractive_edit(chain, index)
        elif isinstance(step, SubtractColumn) and _is_reference_untransformed(chain, step) and not logarithm.column:
            error = chain.build_error(index, f"needs a variable of the fit, to subtract from {subject}.")
            label, text, subtractive_edit = "Divide by it", DivideByColumn(step.reference).format_text(), None
        else:
            continue
        reordered = (*texts[:log_index], text, *texts[log_index:index], *texts[index + 1 :])
        edit = Edit(f"{label} before {logarithm.format_label()}", assign(PreprocessingSettings, transforms=reordered))
        raise InputError(str(error), edit, *filter(None, [subtractive_edit]), *error.edits)


def add_step_edits(state: PreprocessingState, error: StepValueError) -> InputError:
    """Return `error`, which `state.rows` caused, with every edit that mends it."""
    failure = _StepFailure(state, error.step_index)
    message, edits = str(error), [*failure.iter_edits(), *error.edits]
    if (count := int(failure.failed_mask.sum())) > 1:
        message += f" It fails for {format_count(count, 'sample')} in all."
    return (ZeroValueError if failure.is_caused_by_zeros else InputError)(message, *edits)


class _StepFailure:
    """The step at `index` fails. If it is limited to a column, the edits also mend its like on other columns."""

    def __init__(self, state: PreprocessingState, index: int) -> None:
        self.state, self.index, self.texts = state, index, state.settings.transforms
        self.names, self.step = [column.name for column in state.variables], parse_step(self.texts[index])
        self.chain = StepChain(self.names, self.texts, (), state.segment_starts)
        _, self.inputs = fit_chain(state.rows, self.names, self.texts[:index], state.segment_starts)
        minima = self.inputs.compute_moments(with_scatter=False).minimum
        self.indices, self.columns = [index], np.arange(len(self.names))  # of the failing steps, and of their inputs
        if self.step.column:
            function, is_invalid = self.texts[index].partition("@")[0], self._find_invalid_columns(minima)
            self.indices += [
                other
                for other, text in enumerate(self.texts[index + 1 :], index + 1)
                if text.startswith(f"{function}@") and is_invalid[self.chain.locate_columns(other)].any()
            ]
            self.columns = np.array([self.chain.locate_columns(other).start for other in self.indices])
        self.minima = minima[self.columns]
        self.raw_minima = state.rows.compute_moments(with_scatter=False).minimum[self.columns]

    @cached_property
    def failed_mask(self) -> Bools:
        """The fitted rows that the steps fail for. Empty on a cluster, or if the step cannot be fitted."""
        if not isinstance(rows := self.inputs, LocalRows):
            return np.zeros(0, bool)
        try:
            fitted_steps = tuple(self.chain.steps[index].fit(rows) for index in self.indices)
        except InputError:
            return np.zeros(0, bool)
        chain = replace(self.chain, texts=tuple(self.texts[index] for index in self.indices), fitted_steps=fitted_steps)

        def find_failed_rows(block: Floats, row_slice: slice) -> Bools:
            masks = [chain.apply_step(index, block, rows.table, row_slice)[1] for index in range(len(fitted_steps))]
            return np.any(masks, axis=0)

        return np.concatenate(list(rows.data.map_blocks(find_failed_rows, "Checking the samples"))) & rows.fitted_mask

    @property
    def is_caused_by_zeros(self) -> bool:
        """Whether the step needs positive values, and the table's own zeros are all that it has besides."""
        rejects_zeros = self.step.subtractive_step or self._find_invalid_columns(np.zeros(1)).any()
        return bool(
            rejects_zeros
            and not self.step.column
            and not isinstance(self.step, ReferenceColumnStep)
            and self.minima.min() == self.raw_minima.min() == 0
            and np.array_equal(self.minima == 0, self.raw_minima == 0)
        )

    def iter_edits(self) -> Iterator[Edit]:
        yield from self._iter_variable_edits()
        if edit := next(filter(None, map(self._try_alternative, self._iter_alternatives())), None):
            yield edit
        yield from self._iter_exclusion_edits()

    def _find_invalid_columns(self, minima: Floats) -> Bools:
        is_invalid = self.step.find_invalid_cells(minima)
        return np.zeros(len(minima), bool) if is_invalid is None else is_invalid

    def _iter_variable_edits(self) -> Iterator[Edit]:
        """Offer to drop the variables outside the step's domain, if they are at most half and were so at the start."""
        is_invalid = self._find_invalid_columns(self.minima)
        if self.step.column or not np.array_equal(is_invalid, self._find_invalid_columns(self.raw_minima)):
            return
        names = [self.names[index] for index in np.flatnonzero(is_invalid)]
        is_named = not {text.partition("@")[2] for text in self.texts}.isdisjoint(names)
        if names and not is_named and len(self.names) - len(names) >= max(len(names), 2):
            short_names = [shorten_text(name, 16) for name in names[:2]]
            label = f"Leave out {format_names(short_names, total_count=len(names))}"
            yield Edit(label, append(RoleOverrides, ignore=tuple(names)))

    def _iter_alternatives(self) -> Iterator[str]:
        """Yield the functions, as NAME[:ARGUMENTS], that may replace the step, the most similar first."""
        has_negatives = bool(self.minima.min() < 0)
        if has_negatives and self.step.subtractive_step and not isinstance(self.step, ReferenceColumnStep):
            yield self.step.subtractive_step
        values = self.inputs.sample_rows(max(_SAMPLE_CELL_COUNT // len(self.names), 5))[:, self.columns]
        logarithm = "log2" if self.texts[self.index].startswith("log2") else "log10"
        for name in self.step.alternatives:
            if (name == "logcpm" and (values % 1 > 0).any()) or (name == "log1p" and has_negatives):
                continue
            if name == "log1p" and self.index and not self.step.column and (values > 0).any():
                yield f"{logarithm}:{values[values > 0].min() / 2:.1g}"  # 1 is arbitrary on a normalised scale
            yield adapt_to_scale(name, values, logarithm)

    def _try_alternative(self, function: str) -> Edit | None:
        """Return the edit that uses `function` instead, if that and the later steps can then apply."""
        texts = list(self.texts)
        for index in self.indices:
            texts[index] = format_step_text(function, self.chain.steps[index].column)
        if not self._can_apply(self.inputs, texts, self.index):
            return None
        label = parse_step(function if len(self.indices) > 1 else texts[self.index]).format_label()
        scope = f" for {len(self.indices):,} variables" if len(self.indices) > 1 else ""
        return Edit(f"Use {label} instead{scope}", assign(PreprocessingSettings, transforms=tuple(texts)))

    def _can_apply(self, rows: RowSource, texts: Sequence[str], start: int = 0) -> bool:
        """Whether `texts` from index `start` apply to `rows`. A step on another column may still fail."""
        try:
            validate_step_order(StepChain(self.names, tuple(texts)))
            fit_chain(rows, self.names, tuple(texts[start:]), self.state.segment_starts)
        except StepValueError as error:
            index = start + error.step_index
            return index not in self.indices and bool(self.step.column and self.chain.steps[index].column)
        except InputError:
            return False
        return True

    def _iter_exclusion_edits(self) -> Iterator[Edit]:
        count, table = int(self.failed_mask.sum()), self.state.table
        if not count or self.inputs.fitted_row_count - count < max(count, _MIN_REMAINING_ROW_COUNT):
            return
        rows = get_local_rows(self.state.rows)
        if self._can_apply(replace(rows, fitted_mask=rows.fitted_mask & ~self.failed_mask), self.texts):
            name = table.format_row_list(np.flatnonzero(self.failed_mask)) if count == 1 else f"these {count:,} samples"
            yield Edit(f"Exclude {name}", build_exclusion_change(table, self.state.settings, self.failed_mask))
