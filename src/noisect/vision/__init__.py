"""Find a patch in an image."""
