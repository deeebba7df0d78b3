"""The default learner's search for a tree of min, max and sum."""
