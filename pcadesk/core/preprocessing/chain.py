"""The steps of --transform, fitted and applied in order."""

from copy import replace
from functools import cached_property, partial

import numpy as np
from msgspec import Struct

from pcadesk.core.arrays import Bools, Floats, Ints
from pcadesk.core.data.column_names import describe_absent_column, match_column_name
from pcadesk.core.data.table import Table
from pcadesk.core.edits import Edit, assign
from pcadesk.core.formatting import format_count, format_names, quote_text
from pcadesk.core.messages import InputError
from pcadesk.core.preprocessing.row_source import RowSource
from pcadesk.core.preprocessing.segments import list_segments
from pcadesk.core.preprocessing.steps.reference_column import ReferenceColumnStep
from pcadesk.core.preprocessing.steps.registry import parse_step
from pcadesk.core.preprocessing.steps.step import FittedStep, StatelessStep, Step
from pcadesk.core.settings import PreprocessingSettings


class StepValueError(InputError):
    """The step at `step_index` cannot take the values that it is given."""

    step_index: int


class StepChain(Struct, frozen=True, eq=False, dict=True):
    input_names: list[str]  # the variables that the steps read
    texts: tuple[str, ...] = ()  # the values of --transform
    fitted_steps: tuple[FittedStep, ...] = ()  # one for each of `texts`, or fewer after `truncate_steps`
    segment_starts: tuple[int, ...] = ()  # indices in `input_names`, if a step uses neighbouring variables

    @cached_property
    def steps(self) -> list[Step]:
        return list(map(parse_step, self.texts))

    @cached_property
    def _indices_by_name(self) -> dict[str, int]:
        return {name: index for index, name in enumerate(self.input_names)}

    @property
    def is_invertible(self) -> bool:
        return all(step.is_invertible for step in self.fitted_steps)

    def truncate_steps(self, step_count: int) -> StepChain:
        return replace(self, fitted_steps=self.fitted_steps[:step_count])

    def find_input(self, name: str) -> int | None:
        """Return the index of the input that the user calls `name`, if there is one."""
        match = match_column_name(name, self._indices_by_name)
        return None if match is None else self._indices_by_name[match]

    def locate_columns(self, index: int) -> slice:
        """Return the inputs that the step at `index` transforms. Raises InputError if its column is no input."""
        if (column := self.steps[index].column) is None:
            return slice(0, len(self.input_names))
        if (start := self.find_input(column)) is None:
            names = format_names(self.input_names)
            predicate = f"needs {quote_text(column)}, which is no variable of the fit. The variables are {names}."
            raise self.build_error(index, predicate)
        return slice(start, start + 1)

    def build_error(self, index: int, predicate: str) -> InputError:
        """Return the error that the step at `index` cannot apply, which offers to remove it."""
        edit = build_step_edit("Remove the transform", self.texts, index)
        return InputError(f"The transform {self.texts[index]} {predicate}", edit)

    def build_value_error(self, index: int, predicate: str) -> StepValueError:
        cause = self.build_error(index, predicate)
        error = StepValueError(str(cause), *cause.edits)
        error.step_index = index
        return error

    def transform(self, block: Floats, table: Table, rows: slice | Ints, is_required: Bools, start: int = 0) -> Floats:
        """Apply the steps from index `start` to `block`, which holds `rows` of `table`.

        A row that a step cannot transform raises StepValueError where `is_required`, and otherwise becomes all NaN.
        """
        original = block
        for index in range(start, len(self.fitted_steps)):
            result, has_failed = self.apply_step(index, block, table, rows)
            if (failed_rows := np.flatnonzero(has_failed & is_required)).size:
                row = failed_rows[:1]
                predicate = self._describe_failure(index, block[row], table, _list_rows(rows)[row])
                raise self.build_value_error(index, predicate)
            if self.steps[index].column is None:
                block = result
            else:
                block = block.copy(order="K") if block is original else block
                block[:, self.locate_columns(index)] = result
            block[has_failed] = np.nan
        return block

    @np.errstate(all="ignore")
    def apply_step(self, index: int, block: Floats, table: Table, rows: slice | Ints) -> tuple[Floats, Bools]:
        """Return the columns that the step at `index` transforms, and a mask of the rows for which it fails."""
        step, fitted_step, values = self.steps[index], self.fitted_steps[index], block[:, self.locate_columns(index)]
        if isinstance(step, ReferenceColumnStep):
            result = step.normalise_rows(block, self._get_references(index, step.reference, block, table, rows))
        elif step.min_segment_length and self.segment_starts:
            segments = list_segments(self.segment_starts, len(self.input_names))
            result = np.hstack([fitted_step.transform(block[:, segment]) for segment in segments])
        else:
            result = fitted_step.transform(values)
        has_failed = np.zeros(len(block), bool)
        if (is_invalid := step.find_invalid_cells(values)) is not None and is_invalid.any():
            has_failed = is_invalid.any(axis=1)
        if not np.isfinite(result.sum()) and not (is_valid := np.isfinite(result) | np.isnan(values)).all():
            has_failed |= ~is_valid.all(axis=1)
        return result, has_failed

    def _get_references(self, index: int, name: str, block: Floats, table: Table, rows: slice | Ints) -> Floats:
        """Return the column `name`, of shape (rows, 1): from `block` if it is an input, and otherwise from `table`.

        A value that the table lacks is NaN, since an imputed one would distort its whole row.
        """
        position, match = self.find_input(name), match_column_name(name, table.columns_by_name)
        if match is None:
            if position is not None:  # new rows may spell an input differently
                return block[:, position, None]
            raise self.build_error(index, f"needs its column. {describe_absent_column(name, table.columns_by_name)}")
        if not (column := table.columns_by_name[match]).is_numeric:
            raise self.build_error(index, f"needs numbers, and {quote_text(match)} holds text.")
        if column.values is None:
            values = table.select_matrix([column]).take_rows(_list_rows(rows))
        else:
            values = column.values[rows, None]
        return values if position is None else np.where(np.isnan(values), np.nan, block[:, position, None])

    def _describe_failure(self, index: int, values: Floats, table: Table, rows: Ints) -> str:
        """Say why the step at `index` fails for `values` (1, inputs), which are the one row in `rows`."""
        step, columns, title = self.steps[index], self.locate_columns(index), table.format_row_list(rows)
        if isinstance(step, ReferenceColumnStep):
            name, value = step.reference, self._get_references(index, step.reference, values, table, rows).item()
        elif (is_invalid := step.find_invalid_cells(values[0, columns])) is not None and is_invalid.any():
            column = columns.start + int(is_invalid.argmax())
            name, value = self.input_names[column], values[0, column]
        else:
            return f"has no answer for {title}, {step.failure}."
        text = "a missing value" if np.isnan(value) else f"{value:g}"
        return f"cannot take {text}, which {quote_text(name)} has in {title}."

    def inverse_transform(self, block: Floats, names: list[str] | None = None) -> Floats:
        """Return `block` in the original units, or unchanged if the chain is not invertible.

        `names` are the columns of `block`, if it lacks some of the inputs.
        """
        original, positions = block, {name: index for index, name in enumerate(names or self.input_names)}
        for index, fitted_step in reversed(list(enumerate(self.fitted_steps if self.is_invertible else ()))):
            if self.steps[index].column is None:
                block = fitted_step.inverse_transform(block)
            elif (position := positions.get(self.input_names[self.locate_columns(index).start])) is not None:
                block = block.copy(order="K") if block is original else block
                block[:, position] = fitted_step.inverse_transform(block[:, position])
        return block


def fit_chain(
    rows: RowSource, input_names: list[str], texts: tuple[str, ...], segment_starts: tuple[int, ...]
) -> tuple[StepChain, RowSource]:
    """Fit each step in `texts` to the output of the steps before it. Return the chain and the transformed `rows`.

    A stateless step takes no pass of its own over the rows.
    """
    chain, fitted_steps, applied_count = StepChain(input_names, texts, (), segment_starts), list[FittedStep](), 0

    def apply_pending_steps() -> RowSource:
        fitted_chain = replace(chain, fitted_steps=tuple(fitted_steps))
        transformed = rows.apply_transform(partial(fitted_chain.transform, start=applied_count))
        transformed.fitted_row_count  # noqa: B018  # a cluster raises the steps' errors only once it is asked for a result
        return transformed

    for index, step in enumerate(chain.steps):
        if len(input_names) < step.min_variable_count:
            minimum = format_count(step.min_variable_count, "variable")
            raise chain.build_error(index, f"needs at least {minimum}, and there are {len(input_names)}.")
        if applied_count < index and not isinstance(step, StatelessStep):
            rows, applied_count = apply_pending_steps(), index
        try:
            fitted_steps.append(step.fit(rows))
        except InputError as error:
            raise chain.build_value_error(index, str(error)) from None
    return replace(chain, fitted_steps=tuple(fitted_steps)), apply_pending_steps()


def build_step_edit(label: str, texts: tuple[str, ...], index: int, *replacements: str) -> Edit:
    """Return the edit that puts `replacements` in place of the step at `index`."""
    return Edit(label, assign(PreprocessingSettings, transforms=(*texts[:index], *replacements, *texts[index + 1 :])))


def _list_rows(rows: slice | Ints) -> Ints:
    return np.arange(rows.start, rows.stop) if isinstance(rows, slice) else rows
