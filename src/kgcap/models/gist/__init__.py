"""A small decoder that writes from one vector of a clip, which is our addition."""
