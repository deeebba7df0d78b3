"""Example models, usable by bare name."""
