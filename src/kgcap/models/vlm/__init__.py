"""A published video-language model as a captioner that needs no training, which is our addition."""
