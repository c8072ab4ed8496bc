"""The values of γ at which a reward becomes, or stops being, ruled out."""

from itertools import pairwise

import numpy as np

from mazebench.core.values import AnyArray
from mazebench.reward_analysis.evidence import Evidence
from mazebench.reward_analysis.policy_iteration import ShapedReward, run_policy_iteration
from mazebench.reward_analysis.slices import CancellationCheck

# Spaced by 0.01, and more finely near 0 and 1.
GAMMA_GRID = np.r_[0.001, 0.003, np.arange(1, 91) / 100, 1 - np.geomspace(0.1, 1e-4, 67)[1:]]
GAMMA_TOLERANCE = 1e-10
CONFIRMATION_OFFSET, CONFIRMATION_FACTOR = 1e-5, 10


def find_gamma_flips(
    evidence: Evidence, rewards: AnyArray, check_cancelled: CancellationCheck = lambda: None
) -> tuple[float, ...]:
    """Return the γ values at which `evidence` starts or stops ruling out `rewards`.

    Scans GAMMA_GRID and bisects, so two flips between adjacent grid values are both missed.
    `check_cancelled` is called before each solve.
    """
    mdp, flat_rewards = evidence.mdp, evidence.mdp.flatten_table(rewards)
    policy = None

    def is_ruled_out(gamma: float, tolerance_factor: float = 1) -> bool:
        nonlocal policy
        check_cancelled()
        margins, tolerance = evidence.compute_preference_margins(flat_rewards, gamma)
        if (
            np.where(evidence.ties, np.abs(margins), -margins) > tolerance_factor * tolerance
        ).any():
            return True
        shaped_reward = ShapedReward.from_rewards(mdp, flat_rewards, gamma)
        chain = run_policy_iteration(mdp, shaped_reward, gamma, policy)
        policy, evaluation = chain.policy, chain.evaluate_policy(shaped_reward)
        return bool(
            (evaluation.action_gaps > tolerance_factor * evaluation.tolerance)[
                evidence.demonstrated_actions
            ].any()
        )

    flips = []
    for (low, fails_at_low), (high, fails_at_high) in pairwise(
        (gamma, is_ruled_out(gamma)) for gamma in GAMMA_GRID.tolist()
    ):
        if fails_at_low != fails_at_high:
            consistent, inconsistent = (high, low) if fails_at_low else (low, high)
            while abs(consistent - inconsistent) > GAMMA_TOLERANCE:
                middle = (consistent + inconsistent) / 2
                consistent, inconsistent = (
                    (consistent, middle) if is_ruled_out(middle) else (middle, inconsistent)
                )
            # A gap that only decays below rounding error is not a flip; a real one grows at once.
            if is_ruled_out(
                inconsistent + (-CONFIRMATION_OFFSET if fails_at_low else CONFIRMATION_OFFSET),
                CONFIRMATION_FACTOR,
            ):
                flips.append(round((consistent + inconsistent) / 2, 9))
    return tuple(dict.fromkeys(flips))
