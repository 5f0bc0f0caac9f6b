"""What the user has, lacks and has yet to download, known before any job."""
