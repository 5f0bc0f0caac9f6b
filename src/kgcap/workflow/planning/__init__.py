"""From a configuration to steps, their keys and their files."""
