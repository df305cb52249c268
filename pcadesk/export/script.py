"""Python and R scripts that check a result independently. They contain none of the user's text."""

from pcadesk.core.analysis import Analysis
from pcadesk.core.clustering.clusters import compute_clusters, compute_tree, list_clustered_rows
from pcadesk.core.messages import InputError
from pcadesk.export.templates import load_template
from pcadesk.model.results.tables import build_scores_table


def render_script(analysis: Analysis, file_name: str, tested_components: tuple[int, ...] | None = None) -> str:
    """Render the script `file_name`, reproduce.py or reproduce.R, with the method's decomposition template in it.

    It also checks the test of groups unless `tested_components` is None. An empty tuple stands for all the variables.
    """
    fit, method = analysis.fit, analysis.method
    if not method.script_name:
        raise InputError(f"{method.label} has no script.")
    decomposition = load_template(file_name.replace(".", f".{method.script_name}.")).render(fit=fit)
    return load_template(file_name).render(
        retained_count=analysis.retained_count,
        first_score_index=build_scores_table(analysis).column_names.index(analysis.get_component_name(0)),
        scale=fit.settings.scale,
        sd_ddof=fit.convention.sd_ddof,
        eigenvalue_ddof=fit.convention.eigenvalue_ddof,
        has_unit_scores=fit.convention.has_unit_scores,
        numeric_count=analysis.preprocessed.numeric_count if analysis.preprocessed.levels else None,
        is_rotated=analysis.rotation is not None,
        tested_columns=None if tested_components is None else list(tested_components),
        decomposition=decomposition.rstrip(),
        **_describe_clusters(analysis),
    )


def _describe_clusters(analysis: Analysis) -> dict[str, int]:
    """The scripts repeat Ward's method if it took exactly the fitted rows. They cannot repeat k-means."""
    if not (clusters := compute_clusters(analysis)):
        return {"cluster_count": 0}
    has_fitted_rows = len(list_clustered_rows(analysis)) == analysis.fit.z.shape[0]
    is_repeatable = has_fitted_rows and not compute_tree(analysis).has_k_means_leaves
    return {"cluster_count": clusters.count, "can_repeat_clusters": is_repeatable}
