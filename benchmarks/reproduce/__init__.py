"""The published experiments, run on the library itself. See docs/sources.md."""
