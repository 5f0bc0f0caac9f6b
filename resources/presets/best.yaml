# Our own settings, chosen for captions from few clips on a CPU. docs/models.md describes them.
captioner:
  backend: gist
frames:
  fps: 1
  short_side: 224
appearance:
  backend: clip
  model: vit_base_patch32_clip_224.openai
regions:
  backend: detr
  model: facebook/detr-resnet-50
  short_side: 224
speech:
  backend: whisper
  model: openai/whisper-base
specific_graph:
  backend: textblob
retrieval:
  model: sentence-transformers/all-MiniLM-L6-v2
words:
  backend: sbert
  model: sentence-transformers/all-MiniLM-L6-v2
concepts:
  backend: textblob
  vocabulary: training
use: {regions: false, text: false, general_graph: false, specific_graph: false, memory: true}
textkg:
  dropout: 0
decoding:
  ranker: agreement
  samples: 128

# Changes for one `captioner.backend`.
captioners:
  textkg:
    textkg:
      {width: 128, heads: 4, feed_forward: 256, blocks: 1, init_std: 0.05, label_smoothing: 0,
       external_decode_share: 0.5, gist: true, tied_words: true}
    tokens: {video_steps: 16}
    words: {min_count: 1}
    training: &small
      {schedule: by_data, epochs: 4, batch_size: 16, captions_per_pass: 4, learning_rate: 0.003,
       weight_decay: 0.1, average_decay: 0.995, keep: last, gist_noise: 0.7, gist_hints: true}
  cat:
    cat:
      {width: 128, heads: 4, feed_forward: 256, hidden: 128, layers: 2, dropout: 0, init_std: 0.05,
       top_concepts: 10, gist: true, objective: next_word}
    backbone: {frames: 8}
    training: *small
  t5:
    use: {text: true, memory: false}
    decoding: {samples: 24}

# Changes for one `dataset.format`.
formats:
  youcook2:
    captioner: {backend: t5}
    use: {text: true}
    textkg: {copying: true, tuned_words: false, seconds_before: 8, seconds_after: 4, dropout: 0.2}
