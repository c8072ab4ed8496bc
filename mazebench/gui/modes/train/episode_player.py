"""Playback in Train mode: successive episodes of the policy, or one looped demonstration."""

from itertools import count

from mazebench.algorithms.base import Snapshot
from mazebench.core.formatting import format_count
from mazebench.core.values import AnyArray
from mazebench.demonstrations.demonstration import Demonstration
from mazebench.gui.modes.play.replay import HOLD_FRAMES, get_stride
from mazebench.gui.modes.train.playback_frame import PlaybackFrame
from mazebench.gui.outcome_text import describe_outcome
from mazebench.worlds.episode_runner import CycleDetector, EpisodeRunner
from mazebench.worlds.maze import Maze
from mazebench.worlds.step_encoder import StepEncoder
from mazebench.worlds.trajectory import Trajectory

MAX_CYCLE_COUNT = 3  # repetitions of a cycle after which playback ends the episode


class EpisodePlayer:
    def __init__(self, maze: Maze, title: str, demonstration: Demonstration | None) -> None:
        self.maze, self._title, self._demonstration = maze, title, demonstration
        self._runner = EpisodeRunner(maze, start=demonstration.start if demonstration else None)
        self._seeds, self._step_encoder = count(), StepEncoder(maze)
        self._start_episode()

    def _start_episode(self) -> None:
        self._runner.reset(self._demonstration.seed if self._demonstration else next(self._seeds))
        self._cycle_detector, self._hold_frame_count = CycleDetector(self._runner), 0

    @property
    def _is_finished(self) -> bool:
        if self._demonstration:
            return len(self._runner.actions) == len(self._demonstration.actions)
        return self._runner.is_done or self._cycle_detector.max_visit_count > MAX_CYCLE_COUNT

    def advance(self, snapshot: Snapshot) -> None:
        """Advance one frame, acting with the policy of `snapshot` unless replaying a
        demonstration.
        """
        runner = self._runner
        if self._is_finished:
            self._hold_frame_count += 1
            if self._hold_frame_count == HOLD_FRAMES:
                self._start_episode()
        elif self._demonstration:
            actions, action_count = self._demonstration.actions, len(runner.actions)
            for action in actions[
                action_count : action_count + get_stride(self.maze, len(actions))
            ]:
                runner.step(action)
        elif snapshot.policy or snapshot.driver:
            act = runner.step if self.maze.vehicle else self._cycle_detector.step
            act(snapshot.select_member(runner.seed).act(runner.observation, self.maze))

    def get_frame(self, snapshot: Snapshot) -> PlaybackFrame:
        """Return the current frame, overlaid with the tables of `snapshot`."""
        runner = self._runner
        title = f"{self._title}, on layout {runner.seed}" if self.maze.task else self._title
        caption = f"{title} · {format_count(len(runner.actions), 'action')}"
        episode = runner.get_trajectory()
        if runner.is_done:
            caption += (
                f" · {describe_outcome(self.maze, episode)}, return {runner.total_reward:.3g}"
            )
        frame_fields = (
            episode.cells,
            caption,
            runner.seed,
            self._get_learned_rewards(snapshot, episode),
        )
        observation = runner.observation if self.maze.vehicle else None
        return PlaybackFrame(
            self.maze, runner.get_frame(), *frame_fields, observation=observation
        ).overlay_snapshot(snapshot)

    def _get_learned_rewards(self, snapshot: Snapshot, episode: Trajectory) -> AnyArray | None:
        reward = snapshot.reward
        if not (reward and self._runner.actions):
            return None
        if self._is_finished:
            return reward.compute_step_rewards(self._step_encoder, episode)
        return reward.steps[:, self._step_encoder.encode_trajectory(episode)]
