"""The offer of batch removal in the plots that can show a batch effect."""

from collections.abc import Sequence

from pcadesk.core.data.table import Column, Role
from pcadesk.core.formatting import quote_text
from pcadesk.core.statistics.batch_effects import find_batch_effect
from pcadesk.plots.drawing.spec import BatchOffer
from pcadesk.plots.scene import Scene


def build_batch_offer(scene: Scene, columns: Sequence[Column], components: Sequence[int]) -> BatchOffer | None:
    """Offer the one of `columns` that is a likely batch effect on `components`, or the first without a link."""
    table, preprocessed = scene.table, scene.analysis.preprocessed
    columns = [item for item in columns if item.role is Role.ANNOTATION and item.name in table.columns_by_name]
    if not columns or preprocessed.batch_correction or not preprocessed.numeric_count:
        return None
    if effect := find_batch_effect(scene.analysis, components, columns):
        name = effect.column.name
        return BatchOffer(name, f"Remove the batch effect of {quote_text(scene.format_column_name(name))}…")
    return BatchOffer(columns[0].name, "")
