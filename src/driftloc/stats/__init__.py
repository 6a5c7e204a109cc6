"""Pure statistics, which know nothing of radios."""
