"""What the Snakefile and its scripts ask of the library."""
