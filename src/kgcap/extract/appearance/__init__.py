"""One feature for each sampled frame."""
