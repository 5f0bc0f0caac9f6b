# TextKG with and without knowledge, and CAT's Table V, on 800 silent MSR-VTT clips, at two to three minutes a run
# on one core. docs/results.md has the figures. Targets: knowledge_ablation, cat_table5.
dataset:
  name: msrvtt-subset
  format: msrvtt
  annotations: $KGCAP_REAL_DATA/msrvtt/clips/videodatainfo.json
  videos: $KGCAP_REAL_DATA/msrvtt/clips/videos
  shards: 4
datasets: {msvd: {}} # these clips stand in for Table V's dataset
appearance: {backend: dinov2, model: facebook/dinov2-small, frames_per_video: 8}
regions: {frames_per_video: 4, short_side: 224}
speech: {backend: none}
use: {text: false, specific_graph: false}
general_graph: {source: $KGCAP_REAL_DATA/conceptnet/english-100k.tsv, keywords: all}
words: {min_count: 5}
textkg: {width: 64, heads: 2, feed_forward: 128, blocks: 2, dropout: 0, init_std: 0.08}
backbone: {frames: 8}
cat: {width: 96, heads: 2, feed_forward: 192, hidden: 128, layers: 2, dropout: 0, init_std: 0.05}
training: {epochs: 4, batch_size: 8, captions_per_pass: 10, learning_rate: 0.005, average_decay: 0.98, keep: last}
captioners:
  cat:
    training: {epochs: 7, batch_size: 12, captions_per_pass: 5, learning_rate: 0.003}
