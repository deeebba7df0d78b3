"""Model to plan: the scheduler, and GPGP."""
