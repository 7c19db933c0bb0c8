"""Posteriors over where the culprit is."""
