"""Scores, experiments and the report."""
