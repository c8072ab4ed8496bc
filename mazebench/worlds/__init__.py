"""The worlds: their definitions, compiled engines and Gymnasium environments."""
