# The preset `best` on the speech alone of 319 YouCook2 videos. docs/results.md has the figures.
preset: best
dataset:
  name: youcook2-best
  format: youcook2
  annotations: $KGCAP_REAL_DATA/youcook2/youcookii_annotations_trainval.json
  shards: 1
  val_share: 0.05
speech: {backend: files, source: $KGCAP_REAL_DATA/youcook2/transcripts-timed.csv}
use: {video: false}
runs:
  youcook2-best: {}
