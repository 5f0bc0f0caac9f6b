# The preset `best` and its parts on 800 silent MSR-VTT clips. It shares its run with
# msrvtt-best.yaml. docs/results.md has the figures. Targets: best_models, best_changes.
preset: best
dataset:
  name: msrvtt-best
  format: msrvtt
  annotations: $KGCAP_REAL_DATA/msrvtt/clips/videodatainfo.json
  videos: $KGCAP_REAL_DATA/msrvtt/clips/videos
  shards: 2
appearance: {frames_per_video: 8}
runs:
  msrvtt-best: &added
    memory: {source: $KGCAP_REAL_DATA/msrvtt/annotations/train_val_annotation.zip}
experiments:
  best_models:
    title: The preset best
    rows:
      cat: {captioner: {backend: cat}}
      textkg: {captioner: {backend: textkg}, words: {min_count: 3}}
      added-text: *added
  best_changes:
    title: CAT, with one more change in each row
    seeds: 1
    changes: {captioner: {backend: cat}}
    rows:
      clip:
        {cat: {gist: false, objective: masked}, use: {memory: false}, decoding: &greedy {ranker: likelihood}}
      next-word: {cat: {gist: false}, use: {memory: false}, decoding: *greedy, against: clip}
      gist: {use: {memory: false}, decoding: *greedy, against: next-word}
      memory: {training: {gist_hints: false}, decoding: *greedy, against: gist}
      hints: {decoding: *greedy, against: memory}
      agreement: {decoding: {memory_share: 0}, against: hints}
      votes: {against: agreement}
