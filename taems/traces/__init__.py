"""Logged episodes: the arrays that hold them, and their files."""
