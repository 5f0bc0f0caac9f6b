# What int8 does to the scores of two small captioners on 800 MSR-VTT clips: one reads only CLIP's features,
# and one only DETR's regions. docs/speed.md has the figures. Targets: int8_clip, int8_detr.
preset: best
dataset:
  name: msrvtt-best
  format: msrvtt
  annotations: $KGCAP_REAL_DATA/msrvtt/clips/videodatainfo.json
  videos: $KGCAP_REAL_DATA/msrvtt/clips/videos
  shards: 2
appearance: {frames_per_video: 8}
regions: {frames_per_video: 2}
use: {memory: false}
decoding: {ranker: likelihood}
experiments:
  int8_clip:
    title: CLIP's features in int8
    changes:
      gist: {width: 64, feed_forward: 128, layers: 1, vocabulary: 500}
      training: {epochs: 4, batch_size: 32, captions_per_pass: 2, learning_rate: 0.01, average_decay: 0.9,
                 gist_noise: 0.3}
    rows:
      float32: {}
      int8: {appearance: {precision: int8}, against: float32}
  int8_detr:
    title: DETR's regions in int8
    seeds: 1
    changes:
      captioner: {backend: textkg}
      use: {video: false, regions: true}
      textkg: {gist: false}
      words: {min_count: 3}
      training: {epochs: 2}
    rows:
      float32: {}
      int8: {regions: {precision: int8}, against: float32}
runs:
  msrvtt-int8: {appearance: {precision: int8}}
