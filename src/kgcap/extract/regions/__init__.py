"""Detected objects in each sampled frame."""
