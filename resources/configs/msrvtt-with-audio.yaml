# Every stage on 24 MSR-VTT clips with sound, to read what each makes. Too few clips for scores to mean anything.
dataset:
  name: msrvtt-with-audio
  format: msrvtt
  annotations: $KGCAP_REAL_DATA/msrvtt/with-audio/videodatainfo.json
  videos: $KGCAP_REAL_DATA/msrvtt/with-audio/videos
  shards: 1
regions: {frames_per_video: 4}
general_graph:
  source: $KGCAP_REAL_DATA/conceptnet/english-100k.tsv
  keywords: all
textkg: {width: 128, heads: 4, feed_forward: 128}
training: {epochs: 20, batch_size: 2, learning_rate: 0.001}
runs:
  with-audio: {}
