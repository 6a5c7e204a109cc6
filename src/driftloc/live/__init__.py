"""Arriving packets to tracked positions."""
