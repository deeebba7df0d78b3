"""Generalized Partial Global Planning: local schedulers, and five mechanisms between them."""
