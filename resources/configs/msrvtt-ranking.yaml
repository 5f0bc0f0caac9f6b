# Greedy decoding against ranking by agreement, on clips held out of the 560 training clips of the MSR-VTT subset.
# No test clip is read. docs/results.md has the figures. Targets: textkg_ranking, cat_ranking.
dataset:
  name: msrvtt-clip
  format: msrvtt
  annotations: $KGCAP_REAL_DATA/msrvtt/clips/videodatainfo.json
  videos: $KGCAP_REAL_DATA/msrvtt/clips/videos
  shards: 2
  holdout: true
  val_share: 0.3
frames: {fps: 1, short_side: 224}
appearance: {backend: clip, model: vit_base_patch32_clip_224.openai, frames_per_video: 6}
speech: {backend: none}
use: {regions: false, text: false, general_graph: false, specific_graph: false}
words: {min_count: 4}
tokens: {caption_words: 16}
textkg: {width: 128, heads: 4, feed_forward: 256, blocks: 1, dropout: 0, init_std: 0.05}
backbone: {frames: 6}
cat: {width: 128, heads: 4, feed_forward: 256, hidden: 128, layers: 2, dropout: 0, init_std: 0.05, top_concepts: 8}
training:
  {epochs: 5, batch_size: 16, captions_per_pass: 4, learning_rate: 0.003, weight_decay: 0.1, average_decay: 0.99, keep: last}
decoding: {split: holdout}
experiments:
  textkg_ranking:
    title: Ranking TextKG's captions
    rows: &rows
      greedy: {}
      agreement: {decoding: {ranker: agreement}}
  cat_ranking:
    title: Ranking CAT's captions
    changes: {captioner: {backend: cat}}
    rows: *rows
