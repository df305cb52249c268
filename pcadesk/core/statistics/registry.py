"""Every statistic, in the order of the window's list of tables."""

from pcadesk.core.statistics.adequacy import ADEQUACY
from pcadesk.core.statistics.association import ASSOCIATIONS
from pcadesk.core.statistics.bootstrap import BOOTSTRAP_INTERVALS
from pcadesk.core.statistics.cluster_description import CLUSTER_STATISTICS
from pcadesk.core.statistics.communalities import COMMUNALITIES
from pcadesk.core.statistics.component_correlations import COMPONENT_CORRELATIONS
from pcadesk.core.statistics.cross_validation import CROSS_VALIDATION
from pcadesk.core.statistics.variable_associations import LEVEL_CENTROIDS, VARIABLE_ASSOCIATIONS

STATISTICS = {
    statistic.name: statistic
    for statistic in (
        VARIABLE_ASSOCIATIONS,
        LEVEL_CENTROIDS,
        ASSOCIATIONS,
        COMPONENT_CORRELATIONS,
        CROSS_VALIDATION,
        BOOTSTRAP_INTERVALS,
        COMMUNALITIES,
        ADEQUACY,
        *CLUSTER_STATISTICS,
    )
}
