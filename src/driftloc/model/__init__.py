"""The fitted steps and terms: how they answer, how they are validated, and their files."""
