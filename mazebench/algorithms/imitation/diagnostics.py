"""Diagnostic notes on a learned reward and on the policy trained with it."""

from mazebench.algorithms.imitation.preference_pairs import PreferencePairs
from mazebench.algorithms.imitation.reward_trainer import RewardTrainer
from mazebench.evaluation.score import Score
from mazebench.policies.learned_reward import LearnedReward
from mazebench.worlds.step_encoder import StepEncoder

MIN_RANKING_ACCURACY = 0.8  # fraction of ranked pairs ordered correctly
FAILURE_RATE_THRESHOLD = 0.25  # fraction of the agent's episodes


def diagnose_ranking(pairs: PreferencePairs) -> tuple[str, ...]:
    """Return a note if `pairs` contains no preference between two different episodes."""
    if pairs.has_strict_preference():
        return ()
    return (
        "T-REX has nothing to learn from: the demonstrations are identical or all tied, so the "
        "score comes from its built-in assumptions. Add a better or a worse demonstration.",
    )


def diagnose_reward(trainer: RewardTrainer, encoder: StepEncoder) -> tuple[str, ...]:
    """Return notes if `trainer` has no target terminal or finished with low accuracy."""
    notes = []
    if trainer.target_terminals == []:
        notes.append("No demonstration reaches a goal, so the agent takes the nearest.")
    if (
        trainer.accuracies
        and not trainer.get_remaining_steps()
        and (accuracy := trainer.accuracies[-1]) < MIN_RANKING_ACCURACY
    ):
        notes.append(
            f"The ranking cannot be fitted: the reward puts only {accuracy:.0%} of ranked pairs "
            "in order."
        )
    return tuple(notes)


def diagnose_policy(
    score: Score, trainer: RewardTrainer, reward: LearnedReward, encoder: StepEncoder
) -> tuple[str, ...]:
    """Return notes on frequent failures. Only the outcome rates of `score` are read."""
    notes = []
    if score.time_out_rate >= FAILURE_RATE_THRESHOLD:
        notes.append(
            f"The agent exploits the reward: it loiters in {score.time_out_rate:.0%} of episodes, "
            "as that pays more than ending them."
            if reward.steps.mean(0).max() >= 0
            else f"The agent finds no ending in {score.time_out_rate:.0%} of episodes. "
            "It may need a larger budget, or a memory."
        )
    if score.collision_rate >= FAILURE_RATE_THRESHOLD and encoder.maze.is_compiled:
        rate = f"{score.collision_rate:.0%} of episodes"
        if any(not encoder.is_goal(terminal) for terminal in trainer.target_terminals or ()):
            notes.append(f"The ranking favours an ending that is no goal, and so do {rate}.")
        elif reward.otherwise is None:
            notes.append(f"The agent exploits the reward: it ends {rate} on purpose, at no goal.")
        else:
            notes.append(f"The agent has not learned to keep safe: {rate} end at no goal.")
    return tuple(notes)
