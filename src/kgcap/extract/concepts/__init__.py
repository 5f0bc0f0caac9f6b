"""CAT's concept labels, from captions."""
