"""Frames and sound from video files."""
