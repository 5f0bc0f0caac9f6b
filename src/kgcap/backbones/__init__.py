"""What turns a clip into CAT's video tokens. Each has `load(settings, ...)`; see `interface`."""
