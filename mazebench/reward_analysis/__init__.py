"""Which rewards explain a set of demonstrations; reward shaping."""
