"""The window's modes. Each has a controller and its panels."""
