# The demo: a smoke test on a few embedded clips. `kgcap init` starts a project of your own.
# docs/settings.md, in kgcap's repository, lists every key.

preset: light # or paper; names the pretrained model of each stage

dataset:
  name: demo # extracted data goes to results/data/<name>/
  format: table # or youcook2, activitynet, msrvtt, msvd, vatex
  annotations: resources/demo/captions.csv
  videos: resources/demo/videos
  shards: 1 # jobs for each stage; the default of 16 suits thousands of videos
  on_bad_video: skip # or error

general_graph:
  source: resources/demo/conceptnet.tsv # delete it to download all of ConceptNet

# The rest is shrunk to run in minutes on two cores. Delete it to get the defaults, with full-width models.
regions:
  short_side: 224
speech:
  model: openai/whisper-tiny
textkg:
  width: 64
  heads: 4
  feed_forward: 128
cat:
  width: 64
  heads: 4
  feed_forward: 128
  hidden: 64
  layers: 2
  top_concepts: 4
training:
  epochs: 60
  batch_size: 4
  learning_rate: 0.002
captioners:
  cat:
    training: {epochs: 150}

# The demo stands in for the papers' five datasets, so that targets such as textkg_table7 can be tried.
datasets: {youcook2: {}, activitynet: {}, msrvtt: {}, msvd: {}, vatex: {}}
seeds: 1
experiments:
  textkg_figure3: {sweep: {values: [0, 0.5]}}

report: {by_default: true} # a run without a target ends with results/report.html

# Each run lands in results/runs/<name>/, and may change any section above except `dataset`.
runs:
  demo-textkg: {}
  demo-cat: {captioner: {backend: cat}}
  # no-knowledge:
  #   use: {general_graph: false, specific_graph: false}
