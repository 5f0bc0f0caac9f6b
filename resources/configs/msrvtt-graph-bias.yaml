# Five biases of CAT's graph, with two seeds each, on validation. docs/results.md has the figures.
dataset:
  name: msrvtt-subset
  format: msrvtt
  annotations: $KGCAP_REAL_DATA/msrvtt/clips/videodatainfo.json
  videos: $KGCAP_REAL_DATA/msrvtt/clips/videos
  shards: 4
appearance: {backend: dinov2, model: facebook/dinov2-small, frames_per_video: 8}
captioner: {backend: cat}
backbone: {frames: 8}
cat: {width: 128, heads: 2, feed_forward: 256, hidden: 128, layers: 2, dropout: 0}
training: {epochs: 10, batch_size: 12, captions_per_pass: 5, learning_rate: 0.002, average_decay: 0.99, keep: last}
decoding: {split: val}
runs:
  bias-log-seed0: {cat: {graph_bias: log}, training: {seed: 0}}
  bias-log-seed1: {cat: {graph_bias: log}, training: {seed: 1}}
  bias-linear-1-seed0: {cat: {graph_bias: linear, graph_lambda: -1}, training: {seed: 0}}
  bias-linear-1-seed1: {cat: {graph_bias: linear, graph_lambda: -1}, training: {seed: 1}}
  bias-linear-10-seed0: {cat: {graph_bias: linear, graph_lambda: -10}, training: {seed: 0}}
  bias-linear-10-seed1: {cat: {graph_bias: linear, graph_lambda: -10}, training: {seed: 1}}
  bias-linear-10000-seed0: {cat: {graph_bias: linear, graph_lambda: -10000}, training: {seed: 0}}
  bias-linear-10000-seed1: {cat: {graph_bias: linear, graph_lambda: -10000}, training: {seed: 1}}
  bias-off-seed0: {cat: {graph: false}, training: {seed: 0}}
  bias-off-seed1: {cat: {graph: false}, training: {seed: 1}}
