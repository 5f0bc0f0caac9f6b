# TextKG on 800 silent MSR-VTT clips, shrunk for two cores. docs/results.md has the figures.
# This is a subset with other extractors and a smaller model: it cannot be compared with the paper.
dataset:
  name: msrvtt-subset
  format: msrvtt
  annotations: $KGCAP_REAL_DATA/msrvtt/clips/videodatainfo.json
  videos: $KGCAP_REAL_DATA/msrvtt/clips/videos
  shards: 4
appearance: {backend: dinov2, model: facebook/dinov2-small, frames_per_video: 8}
regions: {frames_per_video: 4, short_side: 224}
general_graph:
  source: $KGCAP_REAL_DATA/conceptnet/english-100k.tsv
  keywords: all
words: {min_count: 3}
textkg: {width: 256, heads: 4, feed_forward: 256, blocks: 2, dropout: 0.2}
training: {epochs: 7, batch_size: 6, captions_per_pass: 20, learning_rate: 0.001}
runs:
  msrvtt-subset: {}
  msrvtt-subset-shuffled: {training: {shuffle_features: true}}
