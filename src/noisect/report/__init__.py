"""Live progress, and the verdict in words or JSON."""
