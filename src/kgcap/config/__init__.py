"""The schema of the configuration, its presets and runs, and the tables of back ends and captioners."""
