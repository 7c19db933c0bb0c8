"""What the verbs of `git noisect` do."""
