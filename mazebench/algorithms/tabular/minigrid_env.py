"""A heading world for tabular learners: indexed observations and a reward table."""

from math import isnan
from typing import NamedTuple, Self

import numpy as np

from mazebench.algorithms.tabular.action_selection import get_best_action
from mazebench.algorithms.tabular.agent_state import TRAIL_CAPACITY
from mazebench.core.jit import (
    Bits,
    Index,
    draw_bits,
    inlined,
    kernel,
    kernel_method,
    to_bounded_int,
    to_index,
)
from mazebench.core.values import AnyArray
from mazebench.policies.learned_reward import LearnedReward
from mazebench.worlds.maze import Maze
from mazebench.worlds.minigrid.engine import (
    FLOOR,
    GOAL,
    Layouts,
    MiniGridEngine,
    get_front_spot,
    reset_engine,
    step_engine,
    update_view,
)
from mazebench.worlds.minigrid.observation_hash import (
    MAP_STATE,
    hash_changed_cell,
    hash_map_state,
    hash_view,
)
from mazebench.worlds.minigrid.view import FRONT_INDEX
from mazebench.worlds.step_encoder import (
    ACTION_TO_GROUP,
    HEADING_STATE_SHAPE,
    TILE_TO_FRONT_GROUP,
    StepEncoder,
    encode_terminal,
)
from mazebench.worlds.tiles import CODE_COUNT, Tile, is_tracked_tile

UNKNOWN_STATE = to_index(0)  # the index of an observation that is new or exceeds the capacity
EPISODE_DTYPE = np.dtype(
    [("steps", "i8"), ("ending", "i8"), ("paid", "f8"), ("discounted", "f8"), ("hoped", "f8")]
)


_IS_TRACKED_TILE = is_tracked_tile(np.arange(CODE_COUNT))


class RewardTable(NamedTuple):
    """The true or a learned reward. A NaN terminal reward falls back to the step reward."""

    step_rewards: AnyArray  # by location index, heading, tile ahead, carrying flag and action group
    location_indices: AnyArray  # by cell
    goal_rewards: AnyArray  # by cell
    terminal_rewards: AnyArray  # by tile

    @classmethod
    def from_maze(cls, maze: Maze, learned_reward: LearnedReward | None) -> Self:
        """Return the table of `learned_reward` in `maze`, or of the true reward if it is None.

        MiniGrid's goal reward decays with the step count, which agents do not observe; γ replaces
        that decay.
        """
        encoder, terminal_rewards = StepEncoder(maze), np.zeros(CODE_COUNT)
        step_rewards, goal_rewards = np.zeros(encoder.index_count), np.ones(maze.tiles.size)
        terminal_rewards[[Tile.WALL, Tile.BALL]] = -1
        if learned_reward:
            step_rewards = learned_reward.steps.mean(0, float)
            terminal_rewards[:] = [
                learned_reward.get_mean_terminal_reward(encode_terminal(tile))
                for tile in range(CODE_COUNT)
            ]
            goal_rewards[:] = terminal_rewards[Tile.GOAL]
            for cell in () if maze.task else encoder.get_goal_codes():
                goal_rewards[cell] = learned_reward.get_mean_terminal_reward(cell)
        return cls(
            step_rewards.reshape(-1, *HEADING_STATE_SHAPE),
            encoder.cell_to_region,
            goal_rewards,
            terminal_rewards,
        )


class ObservationIndex(NamedTuple):
    """A hash table for kernels that assigns indices 1, 2, … to observation hashes."""

    hashes: AnyArray  # by state index
    slots: AnyArray
    size: AnyArray  # one integer

    @classmethod
    def create_empty(cls, capacity: int) -> Self:
        """Return an empty index. `capacity` must be a power of two."""
        return cls(
            np.zeros(capacity, np.uint64), np.zeros(2 * capacity, np.uint32), np.ones(1, np.int64)
        )


@inlined
def get_state_index(table: ObservationIndex, key: Bits, can_add: bool) -> Index:
    """Return the index of hash `key` in `table`, or UNKNOWN_STATE. `can_add` allows inserting."""
    slot_mask = to_index(len(table.slots) - 1)
    slot = key >> Bits(32) & slot_mask
    while table.slots[slot]:
        if table.hashes[table.slots[slot]] == key:
            return to_index(table.slots[slot])
        slot = slot + to_index(1) & slot_mask
    if not can_add or table.size[0] == len(table.hashes):
        return UNKNOWN_STATE
    table.slots[slot] = state_index = to_index(table.size[0])
    table.hashes[state_index] = key
    table.size[0] += 1
    return state_index


class TabularMiniGridEnv(NamedTuple):
    engine: MiniGridEngine
    reward_table: RewardTable
    observation_index: ObservationIndex
    hash_kinds: AnyArray  # of observation hash; the first is the agent's state
    actions: AnyArray  # MiniGrid action, by agent action
    change_hash: AnyArray  # one XOR of the hashes of the changed cells
    trail: AnyArray  # ring buffer of this episode's poses, `cell * 4 + heading`, by step
    previous_pose: AnyArray  # one pose: that before the last action
    visits: AnyArray  # by cell
    episode_limit: int

    @classmethod
    def from_maze(
        cls,
        maze: Maze,
        layouts: Layouts,
        reward_table: RewardTable,
        observation_index: ObservationIndex,
        hash_kinds: tuple[int, ...],
    ) -> Self:
        """Return an environment for `maze` whose episodes start from `layouts`."""
        return cls(
            engine=MiniGridEngine.from_maze(maze, layouts),
            reward_table=reward_table,
            observation_index=observation_index,
            hash_kinds=np.array(hash_kinds),
            actions=np.array(maze.useful_actions),
            change_hash=np.zeros(1, np.uint64),
            trail=np.zeros(TRAIL_CAPACITY, np.int32),
            previous_pose=np.zeros(1, np.int32),
            visits=np.zeros(maze.tiles.size, np.int64),
            episode_limit=maze.episode_limit,
        )

    @kernel_method
    def get_action_count(self) -> int:
        return len(self.actions)

    @kernel_method
    def sample_initial_state(self, key: Bits, step: int) -> Index:
        bits = draw_bits(~key, step)
        reset_env(self, to_bounded_int(bits, len(self.engine.layouts.poses)), bits)
        return observe_state(self, 0, True)

    @kernel_method
    def sample_transition(
        self, state: Index, action: Index, key: Bits, step: int
    ) -> tuple[Index, float, bool, bool]:
        reward, terminal_tile = step_env(self, action, draw_bits(key, step))
        terminated = terminal_tile != FLOOR
        return (
            UNKNOWN_STATE if terminated else observe_state(self, 0, True),
            reward,
            terminated,
            terminal_tile == GOAL,
        )


@inlined
def _record_pose(env: TabularMiniGridEnv) -> Index:
    """Update the view, trail and visit counts; return the agent's cell."""
    engine, agent = env.engine, env.engine.agent[0]
    update_view(engine)
    cell = engine.spot_to_cell[to_index(agent.spot)]
    env.trail[to_index(agent.steps) % to_index(TRAIL_CAPACITY)] = cell * 4 + agent.heading
    env.visits[to_index(cell)] += 1
    return to_index(cell)


@inlined
def reset_env(env: TabularMiniGridEnv, layout: int, bits: Bits) -> None:
    """Reset `env` to `layout`, using the random `bits`."""
    reset_engine(env.engine, layout, bits)
    env.change_hash[0] = 0
    _record_pose(env)


@inlined
def step_env(env: TabularMiniGridEnv, action_index: Index, bits: Bits) -> tuple[float, int]:
    """Take `action_index` in `env`; return the reward and the terminal tile, or FLOOR."""
    engine, agent, action = env.engine, env.engine.agent[0], env.actions[action_index]
    front = get_front_spot(engine)
    previous_tile, env.previous_pose[0] = (
        engine.tiles[front],
        env.trail[to_index(agent.steps) % to_index(TRAIL_CAPACITY)],
    )
    terminal_tile = step_engine(engine, action, bits)
    if engine.tiles[front] != previous_tile:
        initial_tile = engine.layouts.grids[agent.grid, engine.spot_to_cell[front]]
        if _IS_TRACKED_TILE[initial_tile] and initial_tile in (previous_tile, engine.tiles[front]):
            env.change_hash[0] ^= hash_changed_cell(engine.spot_to_cell[front])
    cell = _record_pose(env)
    if terminal_tile != FLOOR:
        reward = (
            env.reward_table.goal_rewards[cell]
            if terminal_tile == GOAL
            else env.reward_table.terminal_rewards[terminal_tile]
        )
        if not isnan(reward):
            return reward, terminal_tile
    tile_ahead, carrying = (
        TILE_TO_FRONT_GROUP[engine.view_tiles[FRONT_INDEX]],
        np.int64(agent.carried != FLOOR),
    )
    features = agent.heading, tile_ahead, carrying, ACTION_TO_GROUP[action]
    return env.reward_table.step_rewards[
        (env.reward_table.location_indices[cell], *features)
    ], terminal_tile


@inlined
def observe_state(env: TabularMiniGridEnv, kind_index: int, can_add: bool) -> Index:
    """Return the state index for hash kind `kind_index` in `env`. `can_add` allows inserting."""
    agent, kind = env.engine.agent[0], env.hash_kinds[kind_index]
    key = hash_view(kind, env.engine.view_tiles, agent.heading)
    if kind == MAP_STATE:
        key += hash_map_state(env.engine.spot_to_cell[to_index(agent.spot)], env.change_hash[0])
    return get_state_index(env.observation_index, key, can_add)


@kernel
def start_episode(env: TabularMiniGridEnv, key: Bits, step: int) -> int:
    """Reset `env` using random `key` at `step`; return the initial state."""
    return env.sample_initial_state(key, step)


@kernel
def run_greedy_episodes(
    env: TabularMiniGridEnv,
    q: AnyArray,
    gamma: float,
    key: Bits,
    episodes: AnyArray,
    max_truncations: int,
) -> int:
    """Fill `episodes` with rollouts in `env` that are greedy in `q`; return their number.

    Stops after `max_truncations` truncated episodes. `gamma` discounts the returns, and `key`
    selects the random stream.
    """
    values, agent = np.empty(len(env.actions)), env.engine.agent[0]
    for episode_index in range(len(episodes)):
        episode, bits, discount = episodes[episode_index], draw_bits(key, episode_index), 1.0
        reset_env(env, episode_index % len(env.engine.layouts.poses), bits)
        while episode.ending == FLOOR and agent.steps < env.episode_limit:
            values[:] = 0
            for kind_index in range(len(env.hash_kinds)):
                row = observe_state(env, kind_index, False)
                if row != UNKNOWN_STATE:
                    for action in range(len(values)):
                        values[action] += q[row, action]
            best_action = get_best_action(values, len(values))
            episode.hoped = episode.hoped if agent.steps else values[best_action]
            reward, episode.ending = step_env(
                env, to_index(best_action), draw_bits(~bits, agent.steps)
            )
            episode.paid += reward
            episode.discounted += discount * reward
            discount *= gamma
        episode.steps = agent.steps
        max_truncations -= episode.ending == FLOOR
        if not max_truncations:
            return episode_index + 1
    return len(episodes)
