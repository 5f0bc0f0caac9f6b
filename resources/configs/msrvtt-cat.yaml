# CAT on the stored features of msrvtt-subset.yaml, and TextKG on CAT's concepts, shrunk for two cores.
# docs/results.md has the figures. They cannot be compared with either paper.
dataset:
  name: msrvtt-subset
  format: msrvtt
  annotations: $KGCAP_REAL_DATA/msrvtt/clips/videodatainfo.json
  videos: $KGCAP_REAL_DATA/msrvtt/clips/videos
  shards: 4
appearance: {backend: dinov2, model: facebook/dinov2-small, frames_per_video: 8}
backbone: {frames: 8}
cat: {width: 256, heads: 4, feed_forward: 512, hidden: 256, layers: 2}
runs:
  msrvtt-cat:
    captioner: {backend: cat}
    training: {epochs: 15, learning_rate: 0.001, keep: last}
  msrvtt-joined:
    regions: {backend: concepts}
    speech: {backend: none}
    use: {text: false, specific_graph: false}
    general_graph: {source: $KGCAP_REAL_DATA/conceptnet/english-100k.tsv, keywords: all}
    words: {min_count: 3}
    textkg: {width: 256, heads: 4, feed_forward: 256, dropout: 0.2}
    training: {epochs: 7, learning_rate: 0.001}
