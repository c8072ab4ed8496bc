"""A reward that an inverse method has learned, as tables."""

from collections.abc import Callable

import numpy as np

from mazebench.core.values import AnyArray, Array, Value
from mazebench.worlds.maze import Maze
from mazebench.worlds.step_encoder import StepEncoder, encode_terminal
from mazebench.worlds.tiles import TERMINAL_TILES, is_terminal_tile
from mazebench.worlds.trajectory import Frame, Trajectory

LEARNED_REWARD = "Learned reward"  # the name of its layer
HORIZON = 100  # the effective horizon, in steps of average cost


class LearnedReward(Value):
    """An ensemble of reward tables, one row per member. The agent receives their mean."""

    steps: Array  # by StepEncoder index
    endings: Array  # the terminal codes that have their own value
    ending_values: Array
    otherwise: float | None  # the value of any other terminal code; None uses the step reward

    def get_terminal_reward(self, terminal: int) -> AnyArray | float | None:
        """Return the reward for the code `terminal`: by member, a scalar, or None for a step's."""
        indices = np.flatnonzero(self.endings == terminal)
        return self.ending_values[:, indices[0]] if len(indices) else self.otherwise

    def compute_step_rewards(self, encoder: StepEncoder, trajectory: Trajectory) -> AnyArray:
        """Return the rewards of `trajectory`: members × steps. Truncation has a terminal code
        too.
        """
        rewards = self.steps[:, encoder.encode_trajectory(trajectory)].astype(float)
        terminal_reward = self.get_terminal_reward(encoder.get_terminal_code(trajectory))
        if terminal_reward is not None:
            rewards[:, -1] = terminal_reward
        return rewards

    def get_mean_terminal_reward(self, terminal: int) -> float:
        """Return the mean reward for the code `terminal`, or NaN if the step reward applies."""
        value = self.get_terminal_reward(terminal)
        return np.nan if value is None else round(float(np.mean(value)), 9)

    def compute_gamma(self, encoder: StepEncoder) -> float:
        """Return a γ at which staying on the cheapest step forever costs HORIZON average steps."""
        step_rewards = self.steps.mean(0, float)
        cost_ratio = (
            step_rewards[encoder.encode_all_cells()].mean() / step_rewards.max()
            if step_rewards.max() < 0
            else 1
        )
        return float(1 - 1 / (HORIZON * cost_ratio))

    def compute_cell_rewards(self, encoder: StepEncoder, frame: Frame | None = None) -> AnyArray:
        """Return the mean reward for entering each cell in `frame`, by heading if there is one."""
        tiles = frame.tiles if frame else encoder.maze.tiles
        rewards: AnyArray = self.steps.mean(0, float)[encoder.encode_all_cells(frame)]
        if self.otherwise is not None:
            rewards[is_terminal_tile(tiles)] = self.otherwise
            for terminal, value in zip(
                self.endings, self.ending_values.mean(0).round(9) + 0.0, strict=True
            ):
                if terminal >= 0:
                    rewards[divmod(terminal, tiles.shape[1])] = value
                for tile in TERMINAL_TILES if terminal < 0 else ():
                    if terminal == encode_terminal(tile):
                        rewards[tiles == tile.value] = value
        return rewards

    def compute_layers(
        self, encoder: StepEncoder, frame: Frame | None = None
    ) -> dict[str, AnyArray]:
        """Return heat maps by name: the reward in `frame`, and the members' standard deviation."""
        deviation = self.steps.std(0, float)[encoder.encode_all_cells(frame)]
        return {
            LEARNED_REWARD: self.compute_cell_rewards(encoder, frame),
            "Disagreement": deviation,
        }


RewardProvider = Callable[[Maze], LearnedReward]
