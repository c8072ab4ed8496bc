"""Gymnasium frames of compass mazes and the highway. Other worlds have their own renderers."""

import numpy as np
from PIL import Image, ImageDraw

from mazebench.core.values import AnyArray
from mazebench.worlds.driving.tasks import AGENT_ROW, LANE_COUNT, ROW_COUNT
from mazebench.worlds.maze import Cell
from mazebench.worlds.palette import (
    AGENT_COLOUR,
    LANE_LINE_COLOUR,
    PALETTE,
    ROAD_COLOUR,
    SHOULDER_COLOUR,
    TRAFFIC_COLOUR,
)
from mazebench.worlds.tiles import COMPASS_SYMBOLS

MAX_FRAME_PIXELS = 800  # per side
MAX_FRAME_CELLS = 128  # per side; a larger maze is cropped around the agent
MAX_CELL_PIXELS = 48

AGENT_SYMBOL = "@"
LANE_PIXELS, ROW_PIXELS = 64, 32
CAR_LENGTH = 2  # in rows


def render_maze_rgb(tiles: AnyArray, agent: Cell) -> AnyArray:
    """Return an RGB frame of `tiles` with the agent at cell `agent`."""
    tiles, (row, column) = _crop_around_agent(tiles, agent)
    size = (
        min(MAX_FRAME_PIXELS // max(tiles.shape), MAX_CELL_PIXELS) // 2 * 2
    )  # video needs even sides
    image = Image.fromarray(PALETTE[tiles].repeat(size, 0).repeat(size, 1))
    centre = (column + 0.5) * size, (row + 0.5) * size
    ImageDraw.Draw(image).regular_polygon((*centre, 0.4 * size), 24, fill=AGENT_COLOUR)
    return np.array(image)


def render_maze_ansi(tiles: AnyArray, agent: Cell) -> str:
    """Return `tiles` as text, with AGENT_SYMBOL at cell `agent`."""
    tiles, agent = _crop_around_agent(tiles, agent)
    symbols = np.array(list(COMPASS_SYMBOLS))[tiles]
    symbols[agent] = AGENT_SYMBOL
    return "".join("".join(row) + "\n" for row in symbols.tolist())


def _crop_around_agent(tiles: AnyArray, agent: Cell) -> tuple[AnyArray, Cell]:
    """Return the part of `tiles` that fits in a frame, and the position of `agent` in it."""
    top, left = (
        max(min(coordinate - MAX_FRAME_CELLS // 2, side - MAX_FRAME_CELLS), 0)
        for coordinate, side in zip(agent, tiles.shape, strict=True)
    )
    cropped = tiles[top : top + MAX_FRAME_CELLS, left : left + MAX_FRAME_CELLS]
    return cropped, (agent[0] - top, agent[1] - left)


def render_highway_rgb(state: AnyArray) -> AnyArray:
    """Return an RGB frame of the highway in `state`."""
    agent_lane, *rear_rows = state.astype(int).tolist()
    image = Image.new(
        "RGB", (LANE_COUNT * LANE_PIXELS, (ROW_COUNT - 1) * ROW_PIXELS), SHOULDER_COLOUR
    )
    draw = ImageDraw.Draw(image)

    def draw_car(lane: int, rear_row: int, colour: str) -> None:
        box = (
            (lane + 0.2) * LANE_PIXELS,
            (rear_row - CAR_LENGTH) * ROW_PIXELS,
            (lane + 0.8) * LANE_PIXELS,
            rear_row * ROW_PIXELS - 1,
        )
        draw.rounded_rectangle(box, 8, colour)

    for lane, rear_row in enumerate(rear_rows, 1):
        draw.rectangle(
            (lane * LANE_PIXELS, -1, (lane + 1) * LANE_PIXELS, image.height),
            ROAD_COLOUR,
            LANE_LINE_COLOUR,
        )
        draw_car(lane, rear_row, TRAFFIC_COLOUR)
    draw_car(agent_lane, AGENT_ROW - 1 + CAR_LENGTH, AGENT_COLOUR)
    return np.array(image)
