"""Whether a stored result is current."""
