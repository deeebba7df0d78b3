"""The HTML report on what was learned."""
