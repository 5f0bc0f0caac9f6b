# Back ends that run on a laptop. Every weight file is downloaded on first use.
appearance:
  backend: timm
  model: resnet18.a1_in1k
regions:
  backend: detr
  model: facebook/detr-resnet-50
speech:
  backend: whisper
  model: openai/whisper-base
specific_graph:
  backend: textblob
retrieval:
  model: sentence-transformers/all-MiniLM-L6-v2
words:
  backend: sbert
  model: sentence-transformers/all-MiniLM-L6-v2

# CAT's light setting, on the stored appearance features.
concepts:
  backend: textblob
  vocabulary: training
backbone:
  backend: stored
  frames: 16
cat:
  layers: 6

# Changes for one `captioner.backend`.
captioners:
  cat:
    training:
      epochs: 15
      learning_rate: 0.0003
      weight_decay: 0.2
      average_decay: 0
