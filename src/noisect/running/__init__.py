"""The one loop that drives every search, and its journal."""
