import re

import numpy as np
from PySide6.QtGui import QColor, QImage, QPainter

import mazebench
from mazebench.gui.canvas import driving_painter
from mazebench.gui.canvas.legend import LegendPainter
from mazebench.gui.canvas.scene import Scene, Viewport
from mazebench.gui.canvas.sprites import create_plot_pen
from mazebench.gui.theme.schemes import LIGHT, MUTED
from mazebench.gui.widgets.high_contrast import SELECTED_COLOUR
from mazebench.gui.widgets.lane_grid import ElidedLabel
from mazebench.gui.widgets.text_table import TextTable


def contains_colour(widget, colour):
    image = widget.grab().toImage().convertToFormat(QImage.Format.Format_RGB32)
    return QColor(colour).rgb() in np.frombuffer(image.constBits(), np.uint32)


def test_checkboxes_separators_and_selections_are_visible_in_dark_theme(user):
    window = user.window
    window.commands["dark_theme"].trigger()
    user.click(box := window.layers_panel.overlay_boxes["Arrows"])
    assert contains_colour(box, MUTED)
    assert contains_colour(window.menuBar().actions()[0].menu(), MUTED)
    assert contains_colour(window.header.tabs, SELECTED_COLOUR)
    assert [
        tile
        for tile, tool in window.tools_panel.tile_buttons.items()
        if contains_colour(tool, SELECTED_COLOUR)
    ] == [None]


def test_table_wraps_cells_before_scrolling_horizontally(qtbot):
    qtbot.addWidget(table := TextTable("Measures", "Of a study."))
    table.resize(2000, 200)
    table.show()
    cells = ["Dynamic Obstacles, original, demonstrations 10", *["95,161 ± 43,792"] * 5]
    table.show_rows(["Condition", *["Backups"] * 5], [[(text, "") for text in cells]])
    assert table.table_model.index(0, 1).data() == cells[1]
    table.resize(table.horizontalHeader().length() * 3 // 4, 200)
    qtbot.waitUntil(lambda: table.table_model.index(0, 1).data() == "95,161\n± 43,792")
    assert table.horizontalHeader().length() <= table.viewport().width()


def test_small_highway_labels_its_axes_and_path(qapp):
    drawn_texts, image = [], QImage(130, 130, QImage.Format.Format_RGB32)
    scene = Scene.from_maze(mazebench.load("highway").maze, paths=(np.arange(3),), path_name="path")
    with (painter := QPainter(image)):
        painter.drawText = lambda *arguments: drawn_texts.append(arguments[-1])
        driving_painter.paint_world_and_axes(
            painter, Viewport.from_bounds(scene.bounds, image.rect().toRectF()), scene, LIGHT
        )
        LegendPainter(painter, 20).paint(scene)
    assert {"lane", "gap", "path"} <= set(drawn_texts)


def test_pen_width_scales_with_device_pixel_ratio(qapp):
    image = QImage(1, 1, QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(2)
    assert create_plot_pen("black", 2, image).widthF() == 4


def test_long_lane_title_is_elided_in_middle(qtbot):
    qtbot.addWidget(title := ElidedLabel())
    title.setText("Prioritized sweeping · k planning 50")
    title.resize(title.sizeHint().width() // 2, 20)
    assert re.fullmatch("Prior.*….*50", title.elided_text)
