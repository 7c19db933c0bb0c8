"""A search from start to end: open, resume, test, conclude and replay."""
