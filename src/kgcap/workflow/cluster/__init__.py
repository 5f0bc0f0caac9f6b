"""What each job asks for, and where it runs."""
