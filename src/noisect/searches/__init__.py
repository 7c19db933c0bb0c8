"""A policy a file: what to ask and when to stop."""
