"""Every method, in the order of the window's list."""

from pcadesk.core.edits import Edit, assign
from pcadesk.core.messages import InputError
from pcadesk.core.methods.classical import CLASSICAL_PCA
from pcadesk.core.methods.fit import MethodDefinition
from pcadesk.core.methods.kernel import KERNEL_PCA
from pcadesk.core.methods.polychoric import POLYCHORIC_PCA, USE_PEARSON_EDIT
from pcadesk.core.methods.robust import ROBUST_PCA, STRICT_ROBUST_PCA
from pcadesk.core.settings import DecompositionSettings

METHODS = {method.name: method for method in (CLASSICAL_PCA, ROBUST_PCA, STRICT_ROBUST_PCA, KERNEL_PCA)}
# Those that a saved model can name: the values of --method, and the one that --correlation selects.
MODEL_METHODS = METHODS | {POLYCHORIC_PCA.name: POLYCHORIC_PCA}

PARAMETER_TYPES = tuple(dict.fromkeys(method.parameters_type for method in METHODS.values() if method.parameters_type))


def select_method(settings: DecompositionSettings) -> MethodDefinition:
    """Return the method that `settings` ask for. Raises InputError if it cannot use their kind of correlation."""
    method = METHODS[settings.method]
    if settings.correlation == "pearson":
        return method
    if method is not CLASSICAL_PCA:
        edit = Edit("Use classical PCA", assign(DecompositionSettings, method=CLASSICAL_PCA.name))
        raise InputError(f"{method.label} cannot use polychoric correlations.", edit, USE_PEARSON_EDIT)
    return POLYCHORIC_PCA
