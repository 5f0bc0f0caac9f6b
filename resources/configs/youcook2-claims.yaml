# TextKG's claims on the speech of 319 YouCook2 videos. Objects are the nouns spoken. docs/claims.md has the figures.
# Targets: knowledge_graphs, copying, unseen_nouns.
preset: best
dataset:
  name: youcook2-claims
  format: youcook2
  annotations: $KGCAP_REAL_DATA/youcook2/youcookii_annotations_trainval.json
  shards: 1
  val_share: 0.15
speech: {backend: files, source: $KGCAP_REAL_DATA/youcook2/transcripts-timed.csv}
regions: {backend: spoken}
specific_graph: {transcripts: $KGCAP_REAL_DATA/youcook2/transcripts-untimed.tar.gz}
general_graph: {source: $KGCAP_REAL_DATA/conceptnet/english-100k.tsv, keywords: none}
captioner: {backend: textkg}
use: {video: false, memory: false}
tokens: {transcript_words: 80, region_frames: 12}
textkg: {gist: false, swapped_nouns: 0.15}
training: {average_decay: 0.98, gist_hints: false}
decoding: {samples: 24}
seeds: 1
experiments:
  copying:
    title: TextKG on speech alone
    rows:
      plain: {textkg: {copying: false, swapped_nouns: 0}}
      copying: {textkg: {swapped_nouns: 0}}
      swapping: {against: copying}
  knowledge_graphs:
    title: TextKG's graphs
    folds: 2
    changes: &small
      textkg: {width: 64, heads: 2, feed_forward: 128, dropout: 0, init_std: 0.08}
      training: {epochs: 3, learning_rate: 0.005}
      use: {regions: true, general_graph: true, specific_graph: true}
    rows:
      none: {use: &none {general_graph: false, specific_graph: false}}
      general: {use: {specific_graph: false}}
      specific: &specific {use: {general_graph: false}}
      by-video: {<<: *specific, retrieval: {by_video: true}}
      unranked: {use: {selection: false}}
      both: {against: [none, unranked, shuffled]}
      shuffled: {retrieval: {control: shuffled}}
      oracle: {retrieval: {control: oracle}}
  unseen_nouns:
    title: Nouns that no training caption has
    changes:
      <<: *small
      split:
        unseen: [butter, ginger, lemon, mushroom, mushrooms, paprika, parsley, tomato, tomatoes, tomatos, vinegar]
    rows:
      copying: {use: *none, textkg: {swapped_nouns: 0}}
      swapping: {use: *none}
      graphs: {against: swapping}
