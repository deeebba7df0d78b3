"""Model to traces: the simulator, its policies and random models."""
