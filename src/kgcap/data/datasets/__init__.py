"""Annotation files, read into clips."""
