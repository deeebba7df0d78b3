"""Why a learned relation is believed."""

from pydantic import NonNegativeInt

from taems.frozen import Frozen, Probability


class Evidence(Frozen):
    """Runs of the target with the relation active and not, and the chance of such a contrast."""

    active: NonNegativeInt
    inactive: NonNegativeInt
    p_value: Probability
