# Speech-only analogues of TextKG's Table 7 and Figure 3, at two minutes a run on one core. Objects are the nouns
# spoken. docs/results.md has the figures. Targets: textkg_table7, textkg_figure3.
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
tokens: {transcript_words: 80, region_frames: 12}
textkg: {width: 64, heads: 2, feed_forward: 128, blocks: 2, dropout: 0, init_std: 0.08}
training: {epochs: 7, batch_size: 16, learning_rate: 0.005, average_decay: 0.98, keep: last}
experiments:
  textkg_table7: {only: [no-graph, general, specific, unselected, full]}
  textkg_figure3: {sweep: {values: [0, 0.4, 0.8]}}
