"""Motion features of short runs of consecutive frames."""
