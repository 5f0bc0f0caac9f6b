# Both papers' claims, and the memory, on 800 silent MSR-VTT clips. It shares its features with msrvtt-best.yaml.
# docs/claims.md has the figures. Targets: concepts_and_graph, remembering, objects_and_graph.
preset: best
dataset:
  name: msrvtt-best
  format: msrvtt
  annotations: $KGCAP_REAL_DATA/msrvtt/clips/videodatainfo.json
  videos: $KGCAP_REAL_DATA/msrvtt/clips/videos
  shards: 2
appearance: {frames_per_video: 8}
regions: {frames_per_video: 1}
speech: {backend: none}
general_graph: {source: $KGCAP_REAL_DATA/conceptnet/english-100k.tsv, keywords: none}
use: {memory: false}
training: {epochs: 3, captions_per_pass: 10, batch_size: 8, average_decay: 0.98}
decoding: {samples: 24}
seeds: 1
experiments:
  concepts_and_graph:
    title: CAT's concepts and graph
    folds: 2
    changes:
      captioner: {backend: cat}
      cat: {gist: false}
      training: {gist_hints: false}
      decoding: {ranker: likelihood}
    rows:
      baseline: {cat: {concepts: false, graph: false}}
      concepts: {cat: {graph: false}}
      graph: {cat: {concepts: false}}
      both: {against: [baseline, concepts, shuffled]}
      shuffled: {concepts: {control: shuffled}}
      oracle: {concepts: {control: oracle}}
  remembering:
    title: The memory
    folds: 2
    changes: {gist: {width: 128, feed_forward: 256}, use: {memory: true}}
    rows:
      none: {use: {memory: false}}
      own: {against: [none, shuffled]}
      shuffled: {memory: {control: shuffled}}
  objects_and_graph:
    title: TextKG's general graph
    folds: 2
    changes:
      captioner: {backend: textkg}
      textkg: {copying: true}
      training: {gist_hints: false}
      use: {regions: true, general_graph: true}
      retrieval: {by_frames: true}
    rows:
      none: {use: {general_graph: false}}
      general: {against: [none, shuffled]}
      shuffled: {retrieval: {control: shuffled}}
      oracle: {retrieval: {control: oracle}}
