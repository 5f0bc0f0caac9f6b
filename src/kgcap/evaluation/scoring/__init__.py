"""Predictions matched to references and scored, with intervals and paired tests."""
