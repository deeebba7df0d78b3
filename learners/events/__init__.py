"""What event logs show beyond the tree: methods, relations, windows and the other QAFs."""
