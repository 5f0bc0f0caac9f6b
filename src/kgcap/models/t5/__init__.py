"""A pretrained T5 as a captioner, which is our addition."""
