"""The sentences of the methods paragraph on preprocessing."""

from collections.abc import Iterator

from pcadesk.core.analysis import Analysis
from pcadesk.core.formatting import format_count, format_list, format_subject, select_plural
from pcadesk.core.preprocessing.imputation import describe_imputation
from pcadesk.core.preprocessing.scaling import SCALINGS
from pcadesk.core.preprocessing.segments import list_segments
from pcadesk.core.preprocessing.step_groups import list_step_phrases
from pcadesk.core.preprocessing.steps.savgol import SavitzkyGolay
from pcadesk.model.results.batch_text import describe_batch_removal
from pcadesk.model.results.summary import get_categorical_analysis_name


def describe_preprocessing(analysis: Analysis) -> Iterator[str]:
    preprocessed, settings = analysis.preprocessed, analysis.settings.preprocessing
    qualifier = "numeric " if preprocessed.levels else ""
    yield from _describe_filters(analysis)
    if (missing := preprocessed.missing).low_value_count:
        subject = format_subject(missing.low_value_count, "missing value", "In all, {} missing values")
        yield f"{subject} {missing.low_value_phrase}."
    if steps := preprocessed.chain.texts:
        yield f"The {qualifier}values were {', then '.join(list_step_phrases(steps, 50, has_citations=True))}."
    if preprocessed.chain.segment_starts:
        names = list(map(analysis.table.get_display_name, preprocessed.chain.input_names))
        segments = [names[segment] for segment in list_segments(preprocessed.chain.segment_starts, len(names))]
        segment_ranges = [" to ".join(dict.fromkeys((segment[0], segment[-1]))) for segment in segments]
        ranges_text = format_list(segment_ranges, 8)
        segment_steps = [step for step in preprocessed.chain.steps if step.min_segment_length]
        nouns = dict.fromkeys("filter" if isinstance(step, SavitzkyGolay) else "baseline fit" for step in segment_steps)
        subject = f"The {' and the '.join(nouns)} {select_plural(len(nouns), 'was', 'were')}"
        yield f"{subject} applied separately to each of {len(segments):,} contiguous segments ({ranges_text})."
        if min(map(len, segments)) < max(step.min_variable_count for step in segment_steps):
            yield "A segment shorter than the window was fitted with one polynomial."
    if short_segment_count := len(preprocessed.short_segment_names):
        subject = format_subject(short_segment_count, "variable", "Another {} variables")
        yield f"{subject} left out for lack of neighbours."
    if preprocessed.top_removed_count:
        yield f"Of the {qualifier}variables, the {settings.top:,} of largest variance were used."
    yield from describe_batch_removal(analysis)
    if preprocessed.imputer and missing.estimated_count:
        rank = preprocessed.imputer.rank
        noun = "other missing value" if missing.low_value_count else "missing value"
        subject = format_subject(missing.estimated_count, noun, f"The {{}} {noun}s")
        yield f"{subject} {describe_imputation(settings.missing, rank)}{f' of rank {rank}' if rank else ''}."
    if preprocessed.levels:
        yield _describe_categories(analysis)
    conventions = analysis.fit.convention.phrase
    if preprocessed.numeric_count:
        scaling = SCALINGS[analysis.settings.decomposition.scale].phrase
        yield f"The {qualifier}variables were {scaling}, with divisors and signs {conventions}."
    else:
        yield f"Divisors and signs were {conventions}."
    if get_categorical_analysis_name(analysis) == "MCA":
        yield f"Eigenvalues are sums of η², which are {analysis.fit.z.category_count:,} times MCA's principal inertias."


def _describe_filters(analysis: Analysis) -> Iterator[str]:
    for applied in analysis.preprocessed.filters:
        removed_count = len(applied.removed_scores)
        outcome = f"{removed_count:,} of {applied.input_count:,}" if removed_count else "none"
        yield f"Variables were kept if {applied.criterion}, which removed {outcome}."


def _describe_categories(analysis: Analysis) -> str:
    preprocessed = analysis.preprocessed
    columns = preprocessed.source_variables[preprocessed.numeric_count :]
    names = [analysis.table.get_display_name(column.name) for column in columns]
    return (
        f"The {len(preprocessed.levels):,} levels of {format_count(len(names), 'categorical variable')} "
        f"({format_list(names, 20)}) were coded as indicators, centred and divided by the square root of their "
        "proportion (Pagès, 2004)."
    )
