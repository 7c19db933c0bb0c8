"""Turning a command's output into an answer."""
