"""Colours that distinguish runs in the GUI and in reports. Most are Okabe and Ito's."""

RUN_COLOURS = (
    "#1a86c8",
    "#e69f00",
    "#009e73",
    "#cc79a7",
    "#d55e00",
    "#56b4e9",
    "#8c7ae6",
    "#8a8f3c",
)


def get_run_colour(run_index: int) -> str:
    return RUN_COLOURS[run_index % len(RUN_COLOURS)]
