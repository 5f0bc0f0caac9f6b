"""Downloading and loading published weights."""
