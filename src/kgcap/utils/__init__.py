"""Small things that know nothing of captioning."""
