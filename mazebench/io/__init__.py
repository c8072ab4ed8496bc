"""Reading and writing projects, mazes, demonstrations and exports."""
