"""A link's packets on their way to features. `step.STEPS` gives the order."""
