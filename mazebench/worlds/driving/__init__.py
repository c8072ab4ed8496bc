"""The mountain car and the highway."""
