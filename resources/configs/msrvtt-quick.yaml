# A first score within a minute of the features: a very small `gist`, without a memory.
# It shares its features with msrvtt-best.yaml. docs/speed.md has the figures.
preset: best
dataset:
  name: msrvtt-best
  format: msrvtt
  annotations: $KGCAP_REAL_DATA/msrvtt/clips/videodatainfo.json
  videos: $KGCAP_REAL_DATA/msrvtt/clips/videos
  shards: 2
appearance: {frames_per_video: 8}
use: {memory: false}
gist: {width: 64, feed_forward: 128, layers: 1, vocabulary: 500}
training: {epochs: 4, batch_size: 32, captions_per_pass: 2, learning_rate: 0.01, average_decay: 0.9, gist_noise: 0.3}
decoding: {split: val, ranker: likelihood}
runs:
  msrvtt-quick: {}
