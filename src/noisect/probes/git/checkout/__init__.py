"""Working in the user's own checkout, without losing any of their work."""
