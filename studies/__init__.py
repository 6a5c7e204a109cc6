"""Comparisons that no site's model depends on. They have a pipeline of their own, and are not in the wheel."""
