"""A smooth, weighted stand-in for a tree, which can be grown without meeting barriers."""
