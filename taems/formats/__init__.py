"""File formats of models and plans."""
