import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from stable_baselines3 import PPO
from stable_baselines3.common import env_checker

import mazebench
import mazebench.envs
from mazebench.io.mazes.native_text import format_maze
from mazebench.io.presets import load_presets
from mazebench.worlds.maze import Maze
from mazebench.worlds.tiles import Tile
from tests.mazes import create_maze

GENERIC_ENV_ID = "mazebench/Maze-v0"
AGENT_COLOUR = (232, 89, 12)


@pytest.fixture(autouse=True)
def no_screen(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.setenv("SDL_AUDIODRIVER", "dummy")


def get_env_id(name):
    return f"mazebench/{name.removesuffix('-v0')}-v0"


@pytest.mark.parametrize("name", load_presets())
def test_every_preset_passes_env_checkers_and_renders_distinct_frames(name):
    with gymnasium.make(get_env_id(name), render_mode="rgb_array") as env:
        check_env(env.unwrapped)
        env_checker.check_env(env)
        frames = set()
        for action in range(3):
            env.reset(seed=0)
            for _ in range(5 if name.startswith("mountain") else 1):
                env.step(action)
            frames.add(env.render().tobytes())
        assert len(frames) > 1


@pytest.mark.parametrize("name", ["dyna-maze", "key-and-door", "mountain-car-parking", "highway"])
def test_stable_baselines_trains_on_an_id(name):
    model = PPO("MlpPolicy", get_env_id(name), n_steps=16, batch_size=16, n_epochs=1)
    before = model.policy.parameters_to_vector()
    assert (model.learn(16).policy.parameters_to_vector() != before).any()


def test_gymnasium_loads_saved_maze_without_explicit_import(tmp_path):
    (tmp_path / "mine.txt").write_text("S.#\n..G")
    code = (
        "import gymnasium as g; "
        f"e = g.make('mazebench.envs:{GENERIC_ENV_ID}', world={str(tmp_path / 'mine.txt')!r}, "
        "render_mode='ansi'); e.reset(); e.step(1); print(e.render(), end='')"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "S@#\n..G\n"


def test_ansi_render_uses_maze_symbols_and_shows_terminal_state():
    env = (world := create_maze("SG#H~:$.")).make_env("ansi")
    env.reset()
    env.step(1)
    assert env.render() == format_maze(world).replace("G", "@")


def test_the_largest_maze_has_small_observations_and_frames_that_follow_the_agent():
    world = Maze.create_blank(2048, 2048).with_unique_tiles({Tile.START: (2047, 1000)})
    env = gymnasium.make(GENERIC_ENV_ID, world=world, render_mode="rgb_array")
    assert env.reset()[0].tolist() == [2047, 1000]
    assert env.render().shape == (768, 768, 3)
    assert tuple(env.render()[127 * 6 + 3, 64 * 6 + 3]) == AGENT_COLOUR


def test_the_largest_heading_maze_has_a_small_frame():
    world = Maze.create_blank(128, 128)
    env = world.with_rules(world.rules.replace_fields(moves="heading")).make_env("rgb_array")
    env.reset()
    assert env.render().shape == (780, 780, 3)


def test_default_time_limit_applies_unless_maze_sets_episode_limit():
    for world, limit in ((create_maze("S.G"), 60), (create_maze("S.G", episode_limit=70), 70)):
        env = gymnasium.make(GENERIC_ENV_ID, world=world)
        env.reset()
        assert [env.step(0)[3] for _ in range(limit)] == [False] * (limit - 1) + [True]


def test_flat_observation_distinguishes_missions():
    env = gymnasium.make(GENERIC_ENV_ID, world="MiniGrid-Fetch-5x5-N2-v0")
    env_checker.check_env(env)
    assert len({env.reset(seed=seed)[0][-64:].tobytes() for seed in range(5)}) > 1


def test_human_render_mode_displays_frame():
    import pygame

    with mazebench.load("dyna-maze").make_env(render_mode="human") as env:
        env.reset()
        displayed = pygame.surfarray.array3d(pygame.display.get_surface())
        assert np.array_equal(displayed.swapaxes(0, 1), env.unwrapped.render())


@pytest.mark.parametrize(
    "options", [{}, {"world": "none.txt"}, {"world": "highway", "render_mode": "ansi"}]
)
def test_invalid_options_are_rejected(options):
    with pytest.raises(mazebench.InputError):
        gymnasium.make(GENERIC_ENV_ID, **options)
