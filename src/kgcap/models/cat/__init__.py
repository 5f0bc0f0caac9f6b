"""CAT, the concept-aware transformer."""
