"""The part of a fit that computes the scores of new rows."""

from msgspec import Struct

from pcadesk.core.arrays import Floats


class FittedModel(Struct, frozen=True, eq=False, forbid_unknown_fields=True, tag_field="type"):
    """model.json stores a subclass's tag and fields. Declare each with `field(name=)`, so that it can be renamed."""

    def compute_scores(self, z: Floats) -> Floats:
        """Map scaled rows (rows × variables) to scores (rows × components), with the solver's signs."""
        raise NotImplementedError

    def has_shape(self, variable_count: int, component_count: int) -> bool:
        """Return whether the arrays, which may come from a damaged file, suit these dimensions."""
        raise NotImplementedError
