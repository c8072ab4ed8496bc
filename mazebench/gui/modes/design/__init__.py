"""Design mode: editing a maze."""
