"""One HTML file about the finished runs."""
