"""Getting an answer from the world."""
