"""Columns of a few distinct words, and the groups of them that share those words."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from functools import cached_property

import pyarrow.compute as pc
from msgspec import Struct

from pcadesk.core.data import arrow
from pcadesk.core.data.answers.vocabulary import is_non_answer
from pcadesk.io.options import ANSWER_SEPARATOR
from pcadesk.io.parsing.codings.answer_scale import AnswerScale, normalize_answer

MIN_ITEM_COUNT = 3  # fewer columns of answers are groups
MAX_ITEM_COUNT = 2000  # a wider table of numbers is no questionnaire
MAX_POINT_COUNT = 11  # of a scale from 0 to 10
_MAX_SPELLING_COUNT = 60
_SCREENED_CELL_COUNT = 200


class WordColumn(Struct, frozen=True, eq=False, dict=True):
    name: str
    counts: Counter[str]  # of its non-empty cells, by text
    first_cells: arrow.StringArray

    @cached_property
    def answers(self) -> list[str]:
        """The keys of `counts` without the non-answers."""
        return [word for word in self.counts if not is_non_answer(word)]

    def has_only(self, answers: Iterable[str]) -> bool:
        """Whether the column has an answer, and all of its answers are among `answers`."""
        keys = set(map(normalize_answer, answers))
        return bool(self.answers) and keys.issuperset(map(normalize_answer, self.answers))

    def is_rare(self, words: Iterable[str]) -> bool:
        """Whether `words` are no more frequent than typos: 5% of the cells, or one of at least five."""
        cell_count = self.counts.total()
        return sum(self.counts[word] for word in words) <= max(cell_count / 20, cell_count >= 5)


class ItemBlock(Struct, frozen=True):
    """Columns on one scale."""

    columns: Sequence[WordColumn]
    codes: dict[str, float]  # by answer, in ascending order
    is_ambiguous: bool = False  # the answers, such as `Yes` or `High`, also name groups in tables of measurements
    missing_codes: dict[str, float] = {}  # the number of each numbered non-answer

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    def list_non_answers(self) -> list[str]:
        """Return the words of `columns` that become missing values."""
        keys = set(map(normalize_answer, self.codes))
        words = dict.fromkeys(word for column in self.columns for word in column.counts if is_non_answer(word))
        return [*(word for word in words if normalize_answer(word) not in keys), *self.missing_codes]

    def build_codings(self) -> list[AnswerScale]:
        codes: dict[str, float | None] = {**self.codes, **dict.fromkeys(self.list_non_answers())}
        return [AnswerScale(name, codes, tuple(sorted(set(self.missing_codes.values())))) for name in self.names]


def count_words(texts: Mapping[str, Sequence[arrow.StringArray]]) -> list[WordColumn]:
    """Return the columns that have few distinct cells. `texts` holds the chunks of each column, by name.

    Cells that differ only in letter case or padding get the same spelling in every column.
    """
    columns, spellings = [], dict[str, str]()
    for name, chunks in texts.items():
        if len(pc.unique(chunks[0][:_SCREENED_CELL_COUNT])) > _MAX_SPELLING_COUNT:
            continue
        counts = Counter[str]()
        for chunk in chunks:
            if len(value_counts := pc.value_counts(chunk)) > _MAX_SPELLING_COUNT:
                break
            for cell, count in zip(*(array.to_pylist() for array in value_counts.flatten()), strict=True):
                if key := normalize_answer(cell or ""):
                    counts[spellings.setdefault(key, " ".join(cell.split()))] += count
        else:
            columns.append(WordColumn(name, counts, chunks[0]))
    return columns


def group_by_shared_words[T](columns: Sequence[T], get_words: Callable[[T], Set[object]]) -> list[list[T]]:
    """Group `columns` so that each shares at least half of its words with its group, which has few words in all.

    The largest group is first, and each keeps the order of `columns`.
    """
    word_sets, groups = [get_words(column) for column in columns], list[tuple[set[object], list[int]]]()
    for index in sorted(range(len(columns)), key=lambda index: -len(word_sets[index])):
        if not 0 < len(words := word_sets[index]) <= MAX_POINT_COUNT:
            continue
        for group_words, indices in groups:
            if 2 * len(words & group_words) >= len(words) and len(words | group_words) <= MAX_POINT_COUNT:
                group_words.update(words)
                indices.append(index)
                break
        else:
            groups.append((set(words), [index]))
    return sorted(([columns[index] for index in sorted(indices)] for _, indices in groups), key=len, reverse=True)


def group_by_shared_answers(columns: Sequence[WordColumn]) -> list[list[WordColumn]]:
    """Return the groups of `columns` in which every frequent answer occurs in several columns, the largest first."""
    groups = []
    for group in group_by_shared_words(columns, lambda column: set(column.answers)):
        column_counts = Counter(answer for column in group for answer in column.answers)
        lone_answers = [answer for answer, count in column_counts.items() if count == 1]
        groups.append([column for column in group if column.is_rare(lone_answers)])
    return sorted(filter(_has_shared_answers, groups), key=len, reverse=True)


def _has_shared_answers(group: list[WordColumn]) -> bool:
    """Whether the average column has half of the answers, unlike checkboxes that only share `Not selected`."""
    answer_count = len(list_answers(group))
    return answer_count > 1 and 2 * sum(len(column.answers) for column in group) >= answer_count * len(group)


def list_answers(columns: Iterable[WordColumn]) -> list[str]:
    return list(dict.fromkeys(answer for column in columns for answer in column.answers))


def exclude_columns(columns: Iterable[WordColumn], blocks: Iterable[ItemBlock]) -> list[WordColumn]:
    """Return those of `columns` that are in none of `blocks`."""
    excluded_columns = {column for block in blocks for column in block.columns}
    return [column for column in columns if column not in excluded_columns]


def is_orderable(answers: Sequence[str]) -> bool:
    """Whether `answers` are few enough for a scale, and can be written in an item of `ReadOptions.answer_orders`."""
    return 0 < len(answers) <= MAX_POINT_COUNT and not any(ANSWER_SEPARATOR in answer for answer in answers)
