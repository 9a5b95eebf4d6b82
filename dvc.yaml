# From audio to the report. Each stage names the code and the settings that can change what it writes.
# Features and models are large and quick to make, so DVC tracks them without keeping copies.
stages:
  corpus:
    cmd: scripts/twinvoice stage corpus
    deps:
      - data/librispeech50.csv
      - ${corpus.path}
      - src/twinvoice/corpora
    params: [corpus]
    outs:
      - data/work/${corpus.name}/corpus: {cache: false}

  segment:
    cmd: scripts/twinvoice stage segment
    deps:
      - data/work/${corpus.name}/corpus/manifest.json
      - src/twinvoice/corpora
      - src/twinvoice/evaluation/stages.py
    params: [segments]
    outs:
      - data/work/${corpus.name}/segments.json: {cache: false}
      - reports/${corpus.name}/evidence/corpus.json

  extract_cepstral:
    cmd: scripts/twinvoice stage extract cepstral
    deps:
      - data/work/${corpus.name}/segments.json
      - src/twinvoice/corpora
      - src/twinvoice/features
      - src/twinvoice/systems/store.py
    params:
      - features.mfcc
      - features.mfcc_11k
      - features.imfcc
      - features.plp
      - features.mfplp
      - features.mel_spectra
      - features.mfcc_24
    outs:
      - data/work/${corpus.name}/cepstral.npz: {cache: false}

  extract_wavelet:
    cmd: scripts/twinvoice stage extract wavelet
    deps:
      - data/work/${corpus.name}/segments.json
      - src/twinvoice/corpora
      - src/twinvoice/features
      - src/twinvoice/systems/store.py
    params: [features.dtcwt, features.dwt, features.am_wavelet, features.dtcwt_spectra]
    outs:
      - data/work/${corpus.name}/wavelet.npz: {cache: false}

  embed:
    cmd: scripts/twinvoice stage embed
    deps:
      - data/work/${corpus.name}/segments.json
      - data/work/${corpus.name}/cepstral.npz
      - data/work/${corpus.name}/wavelet.npz
      - src/twinvoice/corpora/folds.py
      - src/twinvoice/models/mixture.py
      - src/twinvoice/models/exponential.py
      - src/twinvoice/systems/embeddings.py
      - src/twinvoice/systems/store.py
      - src/twinvoice/systems/system.py
    params: [embeddings, protocol.folds, seed]
    outs:
      - data/work/${corpus.name}/embeddings.npz: {cache: false}

  train_eq7:
    cmd: scripts/twinvoice stage train eq7
    deps:
      - data/work/${corpus.name}/segments.json
      - data/work/${corpus.name}/cepstral.npz
      - data/work/${corpus.name}/wavelet.npz
      - data/work/${corpus.name}/embeddings.npz
      - src/twinvoice/corpora
      - src/twinvoice/features
      - src/twinvoice/models
      - src/twinvoice/metrics/detection.py
      - src/twinvoice/systems
      - src/twinvoice/evaluation/plan.py
      - src/twinvoice/evaluation/jobs.py
      - src/twinvoice/evaluation/scores.py
    params: [study, seed, protocol, features, embeddings, systems.twsvm, systems.svm]
    outs:
      - data/work/${corpus.name}/trained/eq7.npz: {cache: false}

  score_eq7:
    cmd: scripts/twinvoice stage score eq7
    deps:
      - data/work/${corpus.name}/segments.json
      - data/work/${corpus.name}/cepstral.npz
      - data/work/${corpus.name}/wavelet.npz
      - data/work/${corpus.name}/embeddings.npz
      - data/work/${corpus.name}/trained/eq7.npz
      - src/twinvoice/corpora
      - src/twinvoice/features
      - src/twinvoice/models
      - src/twinvoice/metrics/detection.py
      - src/twinvoice/systems
      - src/twinvoice/evaluation/plan.py
      - src/twinvoice/evaluation/jobs.py
      - src/twinvoice/evaluation/scores.py
    params: [study, seed, protocol, features, embeddings, systems.twsvm, systems.svm]
    outs:
      - reports/${corpus.name}/scores/eq7

  train_comparison:
    cmd: scripts/twinvoice stage train comparison
    deps:
      - data/work/${corpus.name}/segments.json
      - data/work/${corpus.name}/cepstral.npz
      - data/work/${corpus.name}/wavelet.npz
      - data/work/${corpus.name}/embeddings.npz
      - src/twinvoice/corpora
      - src/twinvoice/features
      - src/twinvoice/models
      - src/twinvoice/metrics/detection.py
      - src/twinvoice/systems
      - src/twinvoice/evaluation/plan.py
      - src/twinvoice/evaluation/jobs.py
      - src/twinvoice/evaluation/scores.py
    params:
      - study
      - seed
      - protocol
      - features
      - embeddings
      - systems.svm_frames
      - systems.gmm
      - systems.dtcwt_rvm
      - systems.mfplp_vq
      - systems.plp_vq
      - systems.mfcc_svm
      - systems.mfcc_gmm
      - systems.plp_gmm
      - systems.imfcc_gmm
      - systems.kl_gmm
      - systems.am_wavelet
    outs:
      - data/work/${corpus.name}/trained/comparison.npz: {cache: false}

  score_comparison:
    cmd: scripts/twinvoice stage score comparison
    deps:
      - data/work/${corpus.name}/segments.json
      - data/work/${corpus.name}/cepstral.npz
      - data/work/${corpus.name}/wavelet.npz
      - data/work/${corpus.name}/embeddings.npz
      - data/work/${corpus.name}/trained/comparison.npz
      - src/twinvoice/corpora
      - src/twinvoice/features
      - src/twinvoice/models
      - src/twinvoice/metrics/detection.py
      - src/twinvoice/systems
      - src/twinvoice/evaluation/plan.py
      - src/twinvoice/evaluation/jobs.py
      - src/twinvoice/evaluation/scores.py
    params:
      - study
      - seed
      - protocol
      - features
      - embeddings
      - systems.svm_frames
      - systems.gmm
      - systems.dtcwt_rvm
      - systems.mfplp_vq
      - systems.plp_vq
      - systems.mfcc_svm
      - systems.mfcc_gmm
      - systems.plp_gmm
      - systems.imfcc_gmm
      - systems.kl_gmm
      - systems.am_wavelet
    outs:
      - reports/${corpus.name}/scores/comparison

  train_improved:
    cmd: scripts/twinvoice stage train improved
    deps:
      - data/work/${corpus.name}/segments.json
      - data/work/${corpus.name}/cepstral.npz
      - data/work/${corpus.name}/wavelet.npz
      - data/work/${corpus.name}/embeddings.npz
      - src/twinvoice/corpora
      - src/twinvoice/features
      - src/twinvoice/models
      - src/twinvoice/metrics/detection.py
      - src/twinvoice/systems
      - src/twinvoice/evaluation/plan.py
      - src/twinvoice/evaluation/jobs.py
      - src/twinvoice/evaluation/scores.py
    params: [study, seed, protocol, features, embeddings, systems.dtcwt_rvm_plus, systems.best, ablations]
    outs:
      - data/work/${corpus.name}/trained/improved.npz: {cache: false}

  score_improved:
    cmd: scripts/twinvoice stage score improved
    deps:
      - data/work/${corpus.name}/segments.json
      - data/work/${corpus.name}/cepstral.npz
      - data/work/${corpus.name}/wavelet.npz
      - data/work/${corpus.name}/embeddings.npz
      - data/work/${corpus.name}/trained/improved.npz
      - src/twinvoice/corpora
      - src/twinvoice/features
      - src/twinvoice/models
      - src/twinvoice/metrics/detection.py
      - src/twinvoice/systems
      - src/twinvoice/evaluation/plan.py
      - src/twinvoice/evaluation/jobs.py
      - src/twinvoice/evaluation/scores.py
    params: [study, seed, protocol, features, embeddings, systems.dtcwt_rvm_plus, systems.best, ablations]
    outs:
      - reports/${corpus.name}/scores/improved

  crossed:
    cmd: scripts/twinvoice stage compare crossed
    deps:
      - data/work/${corpus.name}/segments.json
      - data/work/${corpus.name}/cepstral.npz
      - data/work/${corpus.name}/wavelet.npz
      - data/work/${corpus.name}/embeddings.npz
      - src/twinvoice/corpora
      - src/twinvoice/features
      - src/twinvoice/models
      - src/twinvoice/metrics/detection.py
      - src/twinvoice/systems
      - src/twinvoice/evaluation/plan.py
      - src/twinvoice/evaluation/jobs.py
      - src/twinvoice/evaluation/scores.py
    params: [study, seed, protocol, features, embeddings, crossed]
    outs:
      - reports/${corpus.name}/scores/crossed

  sweep:
    desc: Every setting of the two classifiers but the kernel and C, which it sweeps.
    cmd: scripts/twinvoice stage compare sweep
    deps:
      - data/work/${corpus.name}/segments.json
      - data/work/${corpus.name}/cepstral.npz
      - data/work/${corpus.name}/wavelet.npz
      - data/work/${corpus.name}/embeddings.npz
      - conf/sweep/kernel_c.yaml
      - src/twinvoice/corpora
      - src/twinvoice/features
      - src/twinvoice/models
      - src/twinvoice/metrics/detection.py
      - src/twinvoice/systems
      - src/twinvoice/evaluation/plan.py
      - src/twinvoice/evaluation/jobs.py
      - src/twinvoice/evaluation/scores.py
    params:
      - study
      - seed
      - protocol
      - features
      - embeddings
      - systems.twsvm.kind
      - systems.twsvm.input
      - systems.twsvm.gamma
      - systems.twsvm.degree
      - systems.twsvm.C_rest
      - systems.twsvm.epsilon
      - systems.twsvm.solver
      - systems.twsvm.distance
      - systems.twsvm.planes
      - systems.twsvm.max_basis
      - systems.twsvm.projection
      - systems.twsvm.normalise
      - systems.svm.kind
      - systems.svm.input
      - systems.svm.gamma
      - systems.svm.degree
      - systems.svm.solver
      - systems.svm.projection
      - systems.svm.normalise
    outs:
      - reports/${corpus.name}/scores/sweep

  shift:
    cmd: scripts/twinvoice stage shift
    deps:
      - data/work/${corpus.name}/segments.json
      - src/twinvoice/corpora
      - src/twinvoice/features
      - src/twinvoice/evaluation/evidence.py
    params: [features.dtcwt, features.dwt]
    outs:
      - reports/${corpus.name}/evidence/shift.json

  time_paper1:
    cmd: scripts/twinvoice stage time paper1
    deps:
      - data/work/${corpus.name}/segments.json
      - reports/${corpus.name}/scores/eq7
      - reports/${corpus.name}/scores/comparison
      - src/twinvoice/features
      - src/twinvoice/models
      - src/twinvoice/systems
      - src/twinvoice/evaluation/evidence.py
    params: [timing]
    outs:
      - reports/${corpus.name}/evidence/timing_paper1.json

  time_paper2:
    cmd: scripts/twinvoice stage time paper2
    deps:
      - data/work/${corpus.name}/segments.json
      - reports/${corpus.name}/scores/comparison
      - src/twinvoice/features
      - src/twinvoice/models
      - src/twinvoice/systems
      - src/twinvoice/evaluation/evidence.py
    params: [timing]
    outs:
      - reports/${corpus.name}/evidence/timing_paper2.json

  tables:
    cmd: scripts/twinvoice stage tables
    deps:
      - reports/${corpus.name}/scores/eq7
      - reports/${corpus.name}/scores/comparison
      - reports/${corpus.name}/scores/improved
      - reports/${corpus.name}/scores/crossed
      - reports/${corpus.name}/scores/sweep
      - reports/${corpus.name}/evidence/corpus.json
      - reports/${corpus.name}/evidence/shift.json
      - reports/${corpus.name}/evidence/timing_paper1.json
      - reports/${corpus.name}/evidence/timing_paper2.json
      - params.yaml
      - src/twinvoice/metrics
      - src/twinvoice/evaluation
      - src/twinvoice/reporting
    outs:
      - reports/${corpus.name}/results.csv
      - reports/${corpus.name}/verdicts.csv
      - reports/${corpus.name}/timings.csv
      - reports/${corpus.name}/tables
      - reports/${corpus.name}/tables.md
      - reports/${corpus.name}/plots
      - reports/${corpus.name}/figures
      - reports/${corpus.name}/provenance.json
      - reports/${corpus.name}/index.html
    metrics:
      - reports/${corpus.name}/metrics.json

  check:
    desc: Recomputes the reported real-speech figures from their stored scores.
    cmd: scripts/twinvoice stage check
    deps:
      - reports/published
      - README.md
      - docs
      - src/twinvoice/metrics
      - src/twinvoice/evaluation
      - src/twinvoice/reporting
    outs:
      - data/work/checked.txt: {cache: false}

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
