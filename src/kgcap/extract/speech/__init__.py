"""Timed transcripts."""
