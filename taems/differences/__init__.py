"""The parts of `compare`: each module finds one kind of difference between two models."""
