# TextKG on the speech alone of 319 YouCook2 videos, shrunk for two cores. docs/results.md has the figures.
# With no videos, objects are the nouns spoken, which is kgcap's addition. It cannot be compared with the paper.
dataset:
  name: youcook2-speech
  format: youcook2
  annotations: $KGCAP_REAL_DATA/youcook2/youcookii_annotations_trainval.json
  shards: 1
speech: {backend: files, source: $KGCAP_REAL_DATA/youcook2/transcripts-timed.csv}
regions: {backend: spoken}
specific_graph: {transcripts: $KGCAP_REAL_DATA/youcook2/transcripts-untimed.tar.gz}
general_graph: {source: $KGCAP_REAL_DATA/conceptnet/english-100k.tsv, keywords: all}
use: {video: false}
words: {min_count: 4}
tokens: {transcript_words: 150, region_frames: 24}
textkg: {width: 128, heads: 4, feed_forward: 256, dropout: 0.25}
training: {epochs: 18, batch_size: 16, learning_rate: 0.002}
runs:
  youcook2-speech: {}
