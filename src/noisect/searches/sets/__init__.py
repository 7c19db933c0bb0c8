"""What searches over sets of candidates share: a belief, and the choice of a question."""
