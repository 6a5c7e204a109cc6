"""The PyTorch side of the `network` term, which no device needs."""
