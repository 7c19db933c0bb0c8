"""Models of how answers lie."""
