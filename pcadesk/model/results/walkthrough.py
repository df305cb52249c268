"""The steps of PCA with the numbers of one analysis, for "How PCA works".

As in a textbook, x is a centred and scaled row, X the matrix of the fitted rows, W the eigenvectors, and y = Wᵀx.
"""

from collections.abc import Callable, Sequence
from copy import replace
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pcadesk.core.analysis import Analysis, format_component_name
from pcadesk.core.arrays import Floats, find_top_indices
from pcadesk.core.caching import cache_by_owner
from pcadesk.core.data.display_names import replace_quoted_names
from pcadesk.core.formatting import format_count, format_list, format_number, format_percent, quote_text, select_plural
from pcadesk.core.linalg.moments import compute_moments
from pcadesk.core.methods.capabilities import HasLoadings
from pcadesk.core.methods.classical import CLASSICAL_PCA
from pcadesk.core.methods.retention import describe_rule
from pcadesk.core.preprocessing.scaling import SCALINGS
from pcadesk.core.preprocessing.step_groups import list_step_phrases
from pcadesk.model.results.lazy_table import (
    LazyTable,
    build_array_columns,
    build_computed_columns,
    build_source_text_columns,
    build_text_column,
)
from pcadesk.model.results.tables import build_scores_table
from pcadesk.plots.scene import MAX_NAME_LENGTH, Scene

MAX_VARIABLE_COUNT = 25  # of a table; a wider one shows its first variables
MAX_COMPONENT_COUNT = 10  # of the eigenvectors, and of the scores beside the worked row
MAX_TERM_COUNT = 6  # of a written sum
SIGNIFICANT_DIGITS = 5
_METHOD_DIFFERENCES = {
    "robust": "It first finds the outlying samples, and then takes these steps with the others alone.",
    "kernel": "It centres and scales as in steps 1 and 2, and then decomposes a matrix of similarities between the "
    "samples. No matrix W of weights for the variables exists.",
    "polychoric": "In step 3 it estimates the correlations of the continuous variables behind the ordered answers.",
}


@dataclass(frozen=True, eq=False)
class Page:
    """One step. A table that has a `source_table` lists the samples, any of which can be chosen."""

    text: str
    equations: list[str]
    tables: list[LazyTable]


@cache_by_owner
def compute_covariance_corner(analysis: Analysis) -> Floats:
    """Return the first rows and columns of the analysed covariance matrix, with the convention's divisor."""
    z, count = analysis.fit.z, min(analysis.fit.z.shape[1], MAX_VARIABLE_COUNT)
    if count == z.shape[1] or analysis.fit.latent_covariance is not None:
        return analysis.compute_analysed_covariance()[:count, :count] * analysis.divisor_ratio
    scatter = compute_moments(z.data.select_columns(np.arange(count)), z.fitted_mask, with_scatter=True).scatter
    assert scatter is not None, "with_scatter is True, but scatter is None"
    scale = z.standardiser.scale[:count]
    return scatter / scale / scale[:, None] / (z.shape[0] - 1) * analysis.divisor_ratio


def describe_method(analysis: Analysis) -> str:
    """Return how the method differs from classical PCA of numeric variables, or "" if it does not."""
    sentences = []
    if analysis.method is not CLASSICAL_PCA:
        sentences.append(f"This analysis is not classical PCA. Its method is “{analysis.method.label}”.")
        sentences.append(_METHOD_DIFFERENCES.get(analysis.method.name.partition("-")[0], ""))
    if analysis.preprocessed.levels:
        sentences.append(
            "With categorical variables, this is not classical PCA of numbers: each level is a column of 0 and 1, "
            "whose divisor is about the square root of its proportion."
        )
    return " ".join(sentences)


def _format_number(value: float) -> str:
    return format_number(value, SIGNIFICANT_DIGITS).replace("-", "−")


def _format_operand(value: float) -> str:
    return f"({_format_number(value)})" if value < 0 else _format_number(value)


def _format_sum(values: Floats, weights: Floats | None = None) -> str:
    """Write the sum of `values`, or of `weights` × `values`. Terms beyond MAX_TERM_COUNT are given as their total."""
    terms = list(map(_format_operand, values[:MAX_TERM_COUNT]))
    if weights is not None:
        terms = [f"{_format_operand(weight)} × {term}" for weight, term in zip(weights, terms, strict=False)]
        values = weights * values
    if len(rest := values[MAX_TERM_COUNT:]):
        terms.append(f"{_format_operand(rest.sum())} [{format_count(len(rest), 'more term')}]")
    return " + ".join(terms)


def _build_named_table(title: str, heading: str, names: Sequence[str], columns: dict[str, Floats]) -> LazyTable:
    values = np.column_stack(list(columns.values()))
    return _build_matrix_table(title, heading, names, list(columns), values)


def _build_matrix_table(
    title: str, heading: str, names: Sequence[str], headings: list[str], values: Floats
) -> LazyTable:
    groups = [build_text_column(heading, names), build_array_columns(headings, values)]
    return LazyTable(title, np.arange(len(names)), groups, significant_digits=SIGNIFICANT_DIGITS)


@dataclass(frozen=True, eq=False)
class Walkthrough:
    """Builds the pages, with examples for `component` and for the first selected row of `scene`."""

    scene: Scene
    component: int = 0

    @property
    def analysis(self) -> Analysis:
        return self.scene.analysis

    @cached_property
    def row(self) -> int:
        selection = self.scene.selection
        return int((self.analysis.preprocessed.fitted_mask if selection is None else selection).argmax())

    @cached_property
    def _row_title(self) -> str:
        return self.scene.table.format_row_titles(np.array([self.row]))[0]

    @cached_property
    def _row_values(self) -> Floats:
        """The preprocessed values (p,) of `row`, which are NaN if it has no scores."""
        return self.analysis.preprocessed.data.take_rows(np.array([self.row]))[0]

    @cached_property
    def _names(self) -> list[str]:
        indices = np.arange(min(self.analysis.fit.z.shape[1], MAX_VARIABLE_COUNT))
        return self.scene.format_variable_names(indices, MAX_NAME_LENGTH)

    @property
    def _corner_remark(self) -> str:
        p = self.analysis.fit.z.shape[1]
        return f" (the first {MAX_VARIABLE_COUNT} of {p:,} variables)" if p > MAX_VARIABLE_COUNT else ""

    def _describe_divisor(self, ddof: int) -> str:
        return f"{'n − 1' if ddof else 'n'} = {self.analysis.fit.z.shape[0] - ddof:,}"

    def _build_sample_table(self, title: str, is_scaled: bool) -> LazyTable:
        z, table, count = self.analysis.fit.z, self.analysis.table, len(self._names)
        corner, full = z.data.select_columns(np.arange(count)), z.standardiser
        scaler = replace(full, origin=full.origin[:count], offset=full.offset[:count], scale=full.scale[:count])
        read_rows = (lambda rows: scaler.transform(corner.take_rows(rows))) if is_scaled else corner.take_rows
        groups = [build_source_text_columns(table, [table.label])] if table.label else []
        groups.append(build_computed_columns(self._names, read_rows))
        lazy_table = LazyTable.from_table(title + self._corner_remark, table, groups)
        return replace(lazy_table, significant_digits=SIGNIFICANT_DIGITS)

    def _describe_preprocessing(self) -> str:
        preprocessed, sentences = self.analysis.preprocessed, []
        if steps := list_step_phrases(preprocessed.chain.texts):
            sentences.append(f"The values are shown as they enter the PCA: {', then '.join(steps)}.")
        if count := preprocessed.missing.low_value_count + preprocessed.missing.estimated_count:
            sentences.append(f"{format_count(count, 'missing value')} {select_plural(count, 'was', 'were')} imputed.")
        if preprocessed.batch_correction:
            sentences.append("The batch effect has been removed.")
        if count := self.analysis.table.row_count - self.analysis.fit.z.shape[0]:
            verb = select_plural(count, "is not in the fit, and does", "are not in the fit, and do")
            sentences.append(f"{format_count(count, 'sample')} of the table {verb} not count.")
        return replace_quoted_names(" ".join(sentences), self.analysis.table)

    def build_means_page(self) -> Page:
        z, count = self.analysis.fit.z, len(self._names)
        (n, p), means = z.shape, z.moments.mean[:count]
        text = (
            f"PCA starts from n = {format_count(n, 'sample')} and p = {format_count(p, 'variable')}. The mean of each "
            f"variable is its sum divided by n. Together, the means are the centre of the data. "
        )
        total = _format_sum(z.data.get_column(0)[z.fitted_mask])
        return Page(
            text + self._describe_preprocessing(),
            [f"Mean of {quote_text(self._names[0])} = ({total}) / {n:,} = {_format_number(means[0])}"],
            [
                self._build_sample_table("Your table", is_scaled=False),
                _build_named_table("Means", "Variable", self._names, {"Mean": means}),
            ],
        )

    def build_scaling_page(self) -> Page:
        fit, count = self.analysis.fit, len(self._names)
        scale, means, divisors = fit.settings.scale, fit.z.moments.mean[:count], fit.z.standardiser.scale[:count]
        text = "Subtracting its mean centres each variable on 0. "
        if scale == "none":
            text += "The variables are not scaled, so those with the largest spread weigh the most."
        else:
            text += f"A divisor then makes the spreads more alike. Here the variables are {SCALINGS[scale].phrase}."
        if scale in ("standard", "pareto"):
            text += (
                f" SD = √(sum of squared deviations / d), where d is {self._describe_divisor(fit.convention.sd_ddof)}."
            )
        equations = ["x = (value − mean) / divisor"]
        if not np.isnan(value := self._row_values[0]):
            equations.append(
                f"{quote_text(self._names[0])} of {self._row_title}: ({_format_number(value)} − "
                f"{_format_operand(means[0])}) / {_format_number(divisors[0])} = "
                f"{_format_number(fit.z.standardiser.transform(self._row_values)[0])}"
            )
        return Page(
            text,
            equations,
            [
                self._build_sample_table("X, the centred and scaled table", is_scaled=True),
                _build_named_table("Means and divisors", "Variable", self._names, {"Mean": means, "Divisor": divisors}),
            ],
        )

    def build_covariance_page(self) -> Page:
        analysis, fit, covariance = self.analysis, self.analysis.fit, compute_covariance_corner(self.analysis)
        ddof, equations = fit.convention.eigenvalue_ddof, []
        text = "Each cell says how two variables vary together, and the diagonal holds each variable's variance."
        if is_correlation := self.scene.is_standardised and fit.convention.sd_ddof == ddof:
            text += " The variables are standardised, so their covariances are their correlations."
        elif self.scene.is_standardised:
            text += " The diagonal is not 1, because this convention divides by n for SDs, and by n − 1 here."
        if not analysis.supports(HasLoadings):
            text += " Classical PCA would decompose this matrix. This analysis does not use it."
        if fit.latent_covariance is None:
            second, d = min(1, len(covariance) - 1), fit.z.shape[0] - ddof
            first_x, second_x = (
                (fit.z.data.get_column(index)[fit.z.fitted_mask] - fit.z.moments.mean[index])
                / fit.z.standardiser.scale[index]
                for index in (0, second)
            )
            equations = [
                f"C = XᵀX / d, where d is {self._describe_divisor(ddof)}",
                f"{quote_text(self._names[0])} with {quote_text(self._names[second])}: "
                f"({_format_sum(second_x, first_x)}) / {d:,} = {_format_number(covariance[0, second])}",
            ]
        else:
            text += " They are polychoric estimates, and so differ from XᵀX / (n − 1)."
        title = f"C, the {'correlation' if is_correlation else 'covariance'} matrix{self._corner_remark}"
        return Page(text, equations, [_build_matrix_table(title, "Variable", self._names, self._names, covariance)])

    def build_eigenvectors_page(self) -> Page:
        analysis, component = self.analysis, self.component
        components = range(min(analysis.computed_count, max(MAX_COMPONENT_COUNT, component + 1)))
        names, eigenvalues = list(map(format_component_name, components)), analysis.eigenvalues[components]
        remark = f" (the first {len(names)})" if analysis.spectrum.has_more_than(len(names)) else ""
        tables = [_build_named_table(f"Eigenvalues{remark}", "Component", names, {"Eigenvalue λ": eigenvalues})]
        if not analysis.supports(HasLoadings):
            text = "These are the eigenvalues of the centred kernel matrix. Its eigenvectors weigh the samples."
            return Page(text, [], tables)
        vectors = analysis.get_eigenvectors(components)
        title = f"W, the eigenvectors{self._corner_remark}"
        tables.insert(0, _build_matrix_table(title, "Variable", self._names, names, vectors[: len(self._names)]))
        text = (
            "An eigenvector w is a direction of length 1 that C only stretches, by its eigenvalue λ. It gives each "
            "variable's weight in a component, and λ is the variance in that direction. The eigenvectors are at right "
            "angles to each other, and their signs are arbitrary." + " These are unrotated." * bool(analysis.rotation)
        )
        w, eigenvalue, equations = vectors[:, component], eigenvalues[component], ["C w = λ w"]
        if not self._corner_remark:
            first_row = compute_covariance_corner(analysis)[0]
            equations.append(
                f"The first row of C times {names[component]}: {_format_sum(w, first_row)} = "
                f"{_format_number(first_row @ w)} = {_format_number(eigenvalue)} × {_format_operand(w[0])}"
            )
        return Page(text, equations, tables)

    def build_retention_page(self) -> Page:
        analysis = self.analysis
        count, spectrum = analysis.fit.select_component_count("90%"), analysis.fit.spectrum
        eigenvalues, ratios = spectrum.variances * analysis.divisor_ratio, spectrum.variances / spectrum.total_variance
        total, cumulative = spectrum.total_variance * analysis.divisor_ratio, ratios.cumsum()
        text = (
            f"The eigenvalues add up to the total variance, {_format_number(total)}. The 90% rule keeps the fewest "
            "components whose eigenvalues make 90% of it. "
        )
        if cumulative[count - 1] < 0.9 - 1e-9:
            text += f"Here that takes more than {format_count(count, 'component')}."
        else:
            shortfall = f", since {count - 1:,} would explain {format_percent(cumulative[count - 2])}" * (count > 1)
            text += f"Here it keeps {count:,}{shortfall}."
        if (rule := analysis.settings.components.rule) != "90%":
            text += f" This analysis uses another rule, and keeps {analysis.retained_count:,} ({describe_rule(rule)})."
        equation = (
            f"({_format_sum(eigenvalues[:count])}) / {_format_number(total)} = {format_percent(cumulative[count - 1])}"
        )
        columns = {"Eigenvalue λ": eigenvalues, "% of variance": 100 * ratios, "Cumulative %": 100 * cumulative}
        names = list(map(format_component_name, range(len(ratios))))
        table = _build_named_table("Variance explained", "Component", names, columns)
        kept_column = build_array_columns(["Kept by the 90% rule"], np.arange(len(names))[:, None] < count)
        return Page(text, [equation], [replace(table, column_groups=[*table.column_groups, kept_column])])

    def build_scores_page(self) -> Page:
        analysis, component = self.analysis, self.component
        count = min(analysis.computed_count, max(min(analysis.retained_count, MAX_COMPONENT_COUNT), 2, component + 1))
        scores = replace(build_scores_table(analysis, count, "label"), significant_digits=SIGNIFICANT_DIGITS)
        scores = replace(scores, title=f"{'Rotated scores' if analysis.rotation else 'Scores'}: click a sample")
        if not analysis.supports(HasLoadings):
            text = "A score is a weighted sum of the sample's similarities to the fitted samples, and is not Wᵀx."
            return Page(text, [], [scores])
        if np.isnan(self._row_values).any():
            return Page(f"{self._row_title} has no scores, since it has missing values. Click another.", [], [scores])
        z, name = analysis.fit.z, format_component_name(component)
        x, w = z.standardiser.transform(self._row_values), analysis.get_eigenvectors([component])[:, 0]
        text = (
            "A sample's score is its centred and scaled row x, weighted by the eigenvector and added up. It is the "
            f"sample's position along {name}."
        )
        if not z.fitted_mask[self.row]:
            text += " This sample is not in the fit, and is projected with the means and weights of the others."
        order, title = np.arange(len(x)), f"The terms of {name} for {self._row_title}"
        if self._corner_remark:
            order = find_top_indices(np.abs(w * x), len(x))
            title += f" (the {MAX_VARIABLE_COUNT} largest of {len(x):,})"
        shown = order[:MAX_VARIABLE_COUNT]
        columns = {"Value": self._row_values, "x": x, "Weight w": w, "w × x": w * x}
        columns = {heading: values[shown] for heading, values in columns.items()}
        terms = _build_named_table(title, "Variable", self.scene.format_variable_names(shown, MAX_NAME_LENGTH), columns)
        equations = [f"y = {_format_sum(x[order], w[order])} = {_format_number(w @ x)}"]
        if conversion := self._describe_conversion(x):
            text += f" {conversion[0]}"
            equations.append(conversion[1])
        return Page(text, equations, [scores, terms])

    def _describe_conversion(self, x: Floats) -> tuple[str, str] | None:
        """Return a sentence and an equation that lead from y to the reported score, if the two differ."""
        analysis, component = self.analysis, self.component
        is_rotated = analysis.rotation is not None and component < analysis.retained_count
        if not is_rotated and not analysis.fit.convention.has_unit_scores:
            return None
        sources, transform = analysis.build_score_transform([component])
        factors, y = transform.ravel() * analysis.get_signs(sources), x @ analysis.get_eigenvectors(sources)
        score = _format_number(factors @ y)
        if is_rotated:
            names = format_list(list(map(format_component_name, sources[:5])), total_count=len(sources))
            sentence = f"The rotation then combines the unrotated y of {names}, each of which is worked out alike."
            return sentence, f"Rotated score = {_format_sum(y, factors)} = {score}"
        sd = _format_number(1 / factors[sources.index(component)])
        sentence = "This convention then divides y by its SD."
        return sentence, f"Score = {_format_number(y[sources.index(component)])} / {sd} = {score}"


STEPS: dict[str, Callable[[Walkthrough], Page]] = {
    "Means": Walkthrough.build_means_page,
    "Centre and scale": Walkthrough.build_scaling_page,
    "Covariance matrix": Walkthrough.build_covariance_page,
    "Eigenvalues and eigenvectors": Walkthrough.build_eigenvectors_page,
    "The 90% rule": Walkthrough.build_retention_page,
    "Scores: y = Wᵀx": Walkthrough.build_scores_page,
}
COMPONENT_STEPS = (Walkthrough.build_eigenvectors_page, Walkthrough.build_scores_page)  # they follow `component`
