"""Live plots, with pyqtgraph."""
