"""Which episodes to run next, so as to settle what a log leaves open."""
