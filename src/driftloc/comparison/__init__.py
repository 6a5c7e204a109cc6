"""Scores outside models beside ours, blind."""
