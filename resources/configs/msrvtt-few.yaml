# The preset `best` on the test clips of msrvtt-best.yaml, from 32 training clips or none. docs/results.md has the
# figures. Targets: few_clips, results/runs/untrained/scores.json.
preset: best
dataset:
  name: msrvtt-few
  format: msrvtt
  annotations: $KGCAP_REAL_DATA/msrvtt/clips/videodatainfo.json
  videos: $KGCAP_REAL_DATA/msrvtt/clips/videos
  shards: 2
  train_videos: 32
appearance: {frames_per_video: 8}
runs:
  untrained: {captioner: {backend: vlm}}
experiments:
  few_clips:
    title: 32 training clips
    rows:
      added-text:
        gist: {width: 128, feed_forward: 256}
        memory: {source: $KGCAP_REAL_DATA/msrvtt/annotations/train_val_annotation.zip}
