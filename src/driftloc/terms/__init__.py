"""Sources of evidence over cells. A module in this folder is found by itself."""
