# From audio to the report. `corpus` runs every time: it looks at the audio, and resolves the settings, the code and the
# libraries into a file under tasks/ for each later stage. A stage reruns when its own task or its inputs change.
# Features and models are large and quick to make, so DVC tracks only a receipt with the checksum of each archive.
# `corpus` withdraws the receipt of one that is missing or altered, and so its stage reruns.
# No audio is a dependency, since `dvc exp run` would commit it.
stages:
  corpus:
    cmd: scripts/twinvoice stage corpus
    always_changed: true
    outs:
      - data/work/${corpus.name}/corpus/manifest.json: {cache: false, persist: true}
      - data/work/${corpus.name}/tasks: {cache: false}

  segment:
    cmd: scripts/twinvoice stage segment
    deps: ["data/work/${corpus.name}/tasks/segment.json", "data/work/${corpus.name}/corpus/manifest.json"]
    outs:
      - data/work/${corpus.name}/speech/segments.json: {cache: false}
      - reports/${corpus.name}/evidence/corpus.json
      - reports/${corpus.name}/evidence/segments.json

  extract_cepstral:
    cmd: scripts/twinvoice stage extract cepstral
    deps: ["data/work/${corpus.name}/tasks/cepstral.json", "data/work/${corpus.name}/speech/segments.json"]
    outs: ["data/work/${corpus.name}/speech/cepstral.receipt": {cache: false}]

  extract_wavelet:
    cmd: scripts/twinvoice stage extract wavelet
    deps: ["data/work/${corpus.name}/tasks/wavelet.json", "data/work/${corpus.name}/speech/segments.json"]
    outs: ["data/work/${corpus.name}/speech/wavelet.receipt": {cache: false}]

  embed:
    cmd: scripts/twinvoice stage extract embeddings
    deps:
      - data/work/${corpus.name}/tasks/embeddings.json
      - data/work/${corpus.name}/speech/segments.json
      - data/work/${corpus.name}/speech/cepstral.receipt
      - data/work/${corpus.name}/speech/wavelet.receipt
    outs: ["data/work/${corpus.name}/speech/embeddings.receipt": {cache: false}]

  train_eq7:
    cmd: scripts/twinvoice stage train eq7
    deps: ["data/work/${corpus.name}/tasks/eq7.json", "data/work/${corpus.name}/speech"]
    outs: ["data/work/${corpus.name}/trained/eq7.receipt": {cache: false}]

  score_eq7:
    cmd: scripts/twinvoice stage score eq7
    deps:
      - data/work/${corpus.name}/tasks/eq7.json
      - data/work/${corpus.name}/speech
      - data/work/${corpus.name}/trained/eq7.receipt
    outs: ["reports/${corpus.name}/scores/eq7"]

  train_comparison:
    cmd: scripts/twinvoice stage train comparison
    deps: ["data/work/${corpus.name}/tasks/comparison.json", "data/work/${corpus.name}/speech"]
    outs: ["data/work/${corpus.name}/trained/comparison.receipt": {cache: false}]

  score_comparison:
    cmd: scripts/twinvoice stage score comparison
    deps:
      - data/work/${corpus.name}/tasks/comparison.json
      - data/work/${corpus.name}/speech
      - data/work/${corpus.name}/trained/comparison.receipt
    outs: ["reports/${corpus.name}/scores/comparison"]

  train_improved:
    cmd: scripts/twinvoice stage train improved
    deps: ["data/work/${corpus.name}/tasks/improved.json", "data/work/${corpus.name}/speech"]
    outs: ["data/work/${corpus.name}/trained/improved.receipt": {cache: false}]

  score_improved:
    cmd: scripts/twinvoice stage score improved
    deps:
      - data/work/${corpus.name}/tasks/improved.json
      - data/work/${corpus.name}/speech
      - data/work/${corpus.name}/trained/improved.receipt
    outs: ["reports/${corpus.name}/scores/improved"]

  others:
    cmd: scripts/twinvoice stage evaluate others
    deps: ["data/work/${corpus.name}/tasks/others.json", "data/work/${corpus.name}/speech"]
    outs: ["reports/${corpus.name}/scores/others"]

  crossed:
    cmd: scripts/twinvoice stage evaluate crossed
    deps: ["data/work/${corpus.name}/tasks/crossed.json", "data/work/${corpus.name}/speech"]
    outs: ["reports/${corpus.name}/scores/crossed"]

  sweep:
    cmd: scripts/twinvoice stage evaluate sweep
    deps: ["data/work/${corpus.name}/tasks/sweep.json", "data/work/${corpus.name}/speech"]
    outs: ["reports/${corpus.name}/scores/sweep"]

  readings:
    cmd: scripts/twinvoice stage evaluate readings
    deps: ["data/work/${corpus.name}/tasks/readings.json", "data/work/${corpus.name}/speech"]
    outs: ["reports/${corpus.name}/scores/readings"]

  shift:
    cmd: scripts/twinvoice stage shift
    deps: ["data/work/${corpus.name}/tasks/shift.json", "data/work/${corpus.name}/speech/segments.json"]
    outs: ["reports/${corpus.name}/evidence/shift.json"]

  time_paper1:
    cmd: scripts/twinvoice stage time paper1
    deps:
      - data/work/${corpus.name}/tasks/paper1.json
      - data/work/${corpus.name}/speech/segments.json
      - reports/${corpus.name}/scores/eq7
      - reports/${corpus.name}/scores/comparison
      - reports/${corpus.name}/scores/readings
    outs: ["reports/${corpus.name}/evidence/timing_paper1.json"]

  time_paper2:
    cmd: scripts/twinvoice stage time paper2
    deps:
      - data/work/${corpus.name}/tasks/paper2.json
      - data/work/${corpus.name}/speech/segments.json
      - reports/${corpus.name}/scores/comparison
      - reports/${corpus.name}/scores/readings
    outs: ["reports/${corpus.name}/evidence/timing_paper2.json"]

  tables:
    cmd: scripts/twinvoice stage tables
    deps:
      - reports/${corpus.name}/scores
      - reports/${corpus.name}/evidence
      - data/work/${corpus.name}/tasks
      - src
      - params.yaml # under `params`, every value would go into dvc.lock, which DVC parses again after each stage
    outs: # tables/ and figures/ are not listed, since DVC would delete a user's files in them
      - reports/${corpus.name}/results.csv
      - reports/${corpus.name}/verdicts.csv
      - reports/${corpus.name}/timings.csv
      - reports/${corpus.name}/plots/test_size.csv
      - reports/${corpus.name}/plots/training_size.csv
      - reports/${corpus.name}/provenance.json
      - reports/${corpus.name}/index.html
      - reports/${corpus.name}/files.json: {cache: false, persist: true} # so that no run is restored without them
    metrics: ["reports/${corpus.name}/metrics.json"]

  check:
    desc: Recomputes the reported real-speech figures from their stored scores.
    cmd: scripts/twinvoice stage check
    deps: [reports/published, README.md, docs, src, conf, constraints.txt]
    outs: ["data/work/checked.txt": {cache: false}]

plots:
  - test_size:
      title: Identification by test segments, on the corpus ${corpus.name} (builtin is synthetic)
      x: segments
      y:
        reports/${corpus.name}/plots/test_size.csv: [twsvm, svm, svm_frames, gmm]
      x_label: Test segments
      y_label: Identified, %
  - training_size:
      title: Identification by training segments, on the corpus ${corpus.name} (builtin is synthetic)
      x: segments
      y:
        reports/${corpus.name}/plots/training_size.csv: [twsvm, svm, svm_frames, gmm]
      x_label: Training segments a speaker
      y_label: Identified, %
