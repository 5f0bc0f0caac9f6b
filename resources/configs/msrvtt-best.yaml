# The preset `best` on 800 silent MSR-VTT clips, with the official training captions as added text.
# docs/results.md has the figures.
preset: best
dataset:
  name: msrvtt-best
  format: msrvtt
  annotations: $KGCAP_REAL_DATA/msrvtt/clips/videodatainfo.json
  videos: $KGCAP_REAL_DATA/msrvtt/clips/videos
  shards: 2
appearance: {frames_per_video: 8}
runs:
  msrvtt-best:
    memory: {source: $KGCAP_REAL_DATA/msrvtt/annotations/train_val_annotation.zip}
