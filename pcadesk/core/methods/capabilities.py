"""Capabilities of a fitted model. Methods declare them, and plots, tables and statistics require them."""


class Capability:
    """The base class of the markers that `Analysis.supports` and `Analysis.require_capability` take."""


class HasLoadings(Capability):
    """Components are orthonormal directions among the variables, so loadings, rotation and reconstruction exist."""


class HasDistances(Capability):
    """T² and Q exist, and the limits of classical PCA apply to them."""


class HasRetentionRules(Capability):
    """Kaiser's rule, parallel analysis and cross-validation, which assume classical PCA of the fitted rows, apply."""


class HasBootstrapIntervals(Capability):
    """Classical PCA of resamples of the fitted rows estimates the sampling error of the fit."""


class HasUnweightedRows(Capability):
    """Outlying rows have no weight in the fit, so the outlier map shows score and orthogonal distances."""


# The capabilities of any method that is classical PCA of the fitted rows.
CLASSICAL_CAPABILITIES = (HasLoadings, HasDistances, HasRetentionRules, HasBootstrapIntervals)
