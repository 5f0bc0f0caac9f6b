"""What turns a clip into CAT's video tokens."""
