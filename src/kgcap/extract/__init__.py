"""Pretrained models that turn videos and captions into stored features, regions, speech and concepts."""
