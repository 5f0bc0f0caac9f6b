"""Stages read from what people already have. Planning imports these modules, so none imports torch."""
