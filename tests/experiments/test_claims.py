import numpy as np
import pytest

from mazebench.experiments.comparisons import _evaluate_bound_claim
from mazebench.experiments.spec import Claim


@pytest.mark.parametrize(("side", "held"), [("at_least", 1), ("below", 2)])
def test_mean_equal_to_bound_up_to_rounding_is_not_below_it(side, held):
    claim = Claim(text="", measure="mean_return", **{side: 0.8})
    assert (
        f"in {held} of 3"
        in _evaluate_bound_claim(claim, np.array([0.1 + 0.7, 0.799999, 0.5])).evidence
    )
