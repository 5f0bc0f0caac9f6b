# The papers' inputs, or the closest that can be had; docs/models.md says how each differs.
# `kgcap check` lists the files that you must bring.
frames:
  short_side: 600 # the detector's input
appearance:
  backend: inception-resnet-v2
motion:
  backend: resnext3d
regions:
  backend: detectron2
speech:
  backend: whisper
  model: large-v3
specific_graph:
  backend: stanza
words:
  backend: glove
concepts:
  backend: nltk
backbone:
  backend: swin
cat:
  checkpointing: true
parser:
  passes_at_once: 4
training:
  captions_per_pass: 1

# Changes for one `captioner.backend`.
captioners:
  cat:
    training:
      epochs: 15
      keep: last
      batch_size: 48
      passes_at_once: 4
      learning_rate: 0.0003
      weight_decay: 0.2
      average_decay: 0

# Changes for one `dataset.format`.
formats:
  youcook2:
    appearance: {backend: mart}
    motion: {backend: mart}
    words: {min_count: 4}
  activitynet:
    appearance: {backend: mart}
    motion: {backend: mart}
    words: {min_count: 6}
  msrvtt:
    textkg: {blocks: 3}
  msvd:
    textkg: {blocks: 3}
