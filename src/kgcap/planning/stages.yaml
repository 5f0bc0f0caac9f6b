# Changes that give other results than an earlier release did. Users are told before anything is redone.
# An entry is never removed or renamed, since records and configurations name it. It looks like this:
#
#   hdr-frames:
#     stages: [sample_frames, sample_dense_frames]
#     what: HDR video was stored washed out.
corrections: {}

# The code as released. `make digests` rewrites this part, and so declares that no other result has changed.
digests:
  build_specific_graph: 9f4601529618a18a
  detect_regions: 044241f15ccad8fe
  embed_words: 94a875591057761d
  export_general_graph: 68c83677e755b6ee
  extract_appearance: f7b1341c5cabf1fe
  extract_motion: 651efde117f03e99
  extract_regions: 46805aefaf75210b
  find_spoken_objects: 548f618cbb102bb2
  import_shard: 567dc702e1742cfa
  label_concepts: 27733ce5c829d917
  make_clips: d760ff12c60ed59f
  make_experiment: f8912e0f203a9d11
  mask_speech: a8ced1edd1ee6504
  predict: a053c689ea4df154
  predict_concepts: 622973bd2e46fb6e
  prepare_backbone: bf4f0f17a749945a
  report_skipped: 72cd769927f314a5
  retrieve_knowledge: 88b3f43bb3306996
  sample_dense_frames: 63c7eabe75cdcd3c
  sample_frames: 1e40a116130a3f86
  score_run: cb52102a99ee0d2c
  train_model: a625ab0d61318465
  transcribe: da5450686d2bdf3c
  write_report: a8cd2acd3f71105e
  appearance.clip: a3f57cabeaf8ead7
  appearance.dinov2: b8589a1fda917408
  appearance.hdf5: 886f9a978ef7b8d9
  appearance.inception-resnet-v2: a3f57cabeaf8ead7
  appearance.mart: cd19658389c80dbe
  appearance.resnet200: a3f57cabeaf8ead7
  appearance.timm: a3f57cabeaf8ead7
  backbone.stored: 82e94c36d67e6a86
  backbone.swin: a6aa36c99bba43e8
  backbone.timm: 72ef59dc608b3ce2
  captioner.cat: 53f595ff6f38c79a
  captioner.textkg: 2389cebcdf64b3ed
  concepts.nltk: d7ee66854682e807
  concepts.textblob: c6cb3a4965316f87
  motion.bn-inception: 4422ee8784bd8733
  motion.c3d: 3b14e37559737365
  motion.hdf5: 886f9a978ef7b8d9
  motion.mart: cd19658389c80dbe
  motion.resnext3d: 448bac0dead4ccf4
  regions.concepts: 98db0347b539edce
  regions.detectron2: 3c43fbabad0d050e
  regions.detr: 53ddf2998f0d8482
  regions.files: 87e8c754c3e34265
  regions.spoken: 4a1c03815a99785f
  retrieval.sbert: a8427ea83f2cf5ff
  specific_graph.stanza: c43c09b44ce522a2
  specific_graph.textblob: 4e9b43a533be9824
  speech.faster-whisper: 4373382f9bd81c16
  speech.files: 8467c582508868a8
  speech.whisper: b00d45882f5a08e5
  words.glove: c9e86150963487d4
  words.sbert: a8427ea83f2cf5ff
