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
  label_concepts: f05dfb4474a0d4b6
  make_clips: d760ff12c60ed59f
  make_experiment: 57f4eedb39418a80
  mask_speech: a8ced1edd1ee6504
  predict: e02f70ecad4b39d3
  predict_concepts: aa7e70a1cca8cfb2
  prepare_backbone: bf4f0f17a749945a
  report_skipped: 72cd769927f314a5
  retrieve_knowledge: 568466e4ac6bec8a
  sample_dense_frames: 63c7eabe75cdcd3c
  sample_frames: 1e40a116130a3f86
  score_run: cb52102a99ee0d2c
  train_model: 6709ba4642c25122
  transcribe: da5450686d2bdf3c
  write_report: a8cd2acd3f71105e
  appearance.clip: 9219090b10ae43d1
  appearance.dinov2: cadbb796f432a110
  appearance.hdf5: 886f9a978ef7b8d9
  appearance.inception-resnet-v2: 9219090b10ae43d1
  appearance.mart: cd19658389c80dbe
  appearance.resnet200: 9219090b10ae43d1
  appearance.timm: 9219090b10ae43d1
  backbone.stored: 82e94c36d67e6a86
  backbone.swin: a6aa36c99bba43e8
  backbone.timm: 8a7014241070db11
  captioner.cat: 53f595ff6f38c79a
  captioner.textkg: 2389cebcdf64b3ed
  concepts.nltk: 9fd348e824a37b55
  concepts.textblob: ae312163667385a0
  motion.bn-inception: fdd8ee3fdbff0fd2
  motion.c3d: 31a9badddad251e2
  motion.hdf5: 886f9a978ef7b8d9
  motion.mart: cd19658389c80dbe
  motion.resnext3d: 5be69d35cc6119b8
  regions.concepts: 5715539c7721b0d1
  regions.detectron2: 3c43fbabad0d050e
  regions.detr: 0b55b0b91a55664f
  regions.files: 87e8c754c3e34265
  regions.spoken: 4a1c03815a99785f
  retrieval.sbert: d0a3467fe98f7331
  specific_graph.stanza: 3bda177457422b61
  specific_graph.textblob: 4e9b43a533be9824
  speech.faster-whisper: 26c7d37858b7aefa
  speech.files: 8467c582508868a8
  speech.whisper: d59135727a57bdf4
  words.glove: 2273cd1907880720
  words.sbert: d0a3467fe98f7331
