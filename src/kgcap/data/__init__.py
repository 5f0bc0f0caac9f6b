"""The user's annotations, videos and imported features, and one clip's inputs."""
