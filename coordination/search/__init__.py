"""Improving plans inside the compiled simulator."""
