"""`git noisect`: the verbs of `git bisect`, for answers that can be wrong."""
