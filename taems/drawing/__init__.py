"""Models and plans as text and as pictures."""
