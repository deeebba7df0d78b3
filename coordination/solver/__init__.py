"""The scheduling problem as a CP-SAT model, with every distribution at its mean."""
