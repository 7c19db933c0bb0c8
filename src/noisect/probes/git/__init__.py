"""Commits to search, and places in which to test them."""
