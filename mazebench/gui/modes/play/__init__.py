"""Play mode: recording and ranking demonstrations."""
