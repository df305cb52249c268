"""The sentences of the methods paragraph on cross-validation and on the outlier limits."""

from collections.abc import Iterator

from pcadesk.core.analysis import Analysis
from pcadesk.core.methods.capabilities import HasDistances
from pcadesk.core.methods.retention import CROSS_VALIDATION_RULES
from pcadesk.core.settings import LimitSettings
from pcadesk.core.statistics.cross_validation import compute_q2


def describe_q2(analysis: Analysis) -> Iterator[str]:
    if analysis.settings.components.rule in CROSS_VALIDATION_RULES:
        yield f"The cumulative Q² was {compute_q2(analysis)[1][analysis.retained_count - 1]:.3f}."


def describe_limits(analysis: Analysis) -> Iterator[str]:
    """State the confidence levels of the limits, if the user chose either."""
    limits = analysis.settings.limits
    if analysis.supports(HasDistances) and limits != LimitSettings(has_hotelling_ellipse=limits.has_hotelling_ellipse):
        yield (
            f"The limits of Hotelling's T² and of the Q residual were drawn at {limits.confidence} confidence, and a "
            f"sample beyond either {limits.outlier_confidence} limit counted as an outlier."
        )
