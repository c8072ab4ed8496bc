"""The open project: undo, saving, recovery, import and export."""
