"""Captioning new videos with a trained model's folder, outside the workflow."""
