"""Background threads, and waiting for them."""
