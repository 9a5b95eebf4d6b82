# The one source of settings for DVC, Hydra and the commands. docs/settings.md explains each key.
study: core
seed: 0
include:

corpus:
  name: builtin
  path: data/recordings
  layout: auto
  pcm: {rate: null, offset: null, byte_order: null}
  speakers:
  speaker_depth:
  drop_short: false
  builtin: {speakers: 12, seconds: 60, seed: 0}

segments:
  train_count:
  train_seconds:
  test_count:
  test_seconds:
  rate: 16000

protocol: {folds: 3, stranger_folds: 5, repeats: 4, draws: 10}

timing: {speakers: null, repeats: 5}

# The papers' systems are in their main reading: what cross-validation on librispeech50's training audio prefers for each.
features:
  mfcc: {kind: mfcc, rate: 16000, filters: 26, cepstra: 12}
  mfcc_speech:
    kind: mfcc
    rate: 16000
    filters: 26
    cepstra: 12
    silence: removed
  mfcc_11k: {kind: mfcc, rate: 11025, filters: 26, cepstra: 19}
  mfcc_11k_speech:
    kind: mfcc
    rate: 11025
    filters: 26
    cepstra: 19
    silence: removed
  imfcc: {kind: mfcc, rate: 11025, filters: 26, cepstra: 19, inverted: true}
  plp: {kind: plp, rate: 11025, filters: 21, scale: bark, order: 12}
  plp_20: {kind: plp, rate: 11025, filters: 21, scale: bark, order: 20}
  mfplp:
    kind: plp
    rate: 11025
    filters: 26
    scale: mel
    order: 20
    silence: removed
  am_wavelet:
    kind: am_wavelet
    rate: 11025
    levels: 5
    cepstra: 31
    silence: removed
  dtcwt:
    kind: dtcwt
    rate: 11025
    levels: 7
    filters: qshift_b
    frame: 1024
    hop: 256
    bins: 32
    cepstra: 20
  dwt:
    kind: dwt
    rate: 11025
    levels: 7
    wavelet: sym7
    frame: 1024
    hop: 256
    bins: 32
    cepstra: 20
  line_spectra:
    kind: mfcc
    rate: 8000
    filters: 48
    frame_ms: 32
    hop_ms: 16
    low_hz: 290
    top: 0.85
    cepstra: 0
    silence: trimmed
  low_spectra:
    kind: mfcc
    rate: 8000
    filters: 48
    frame_ms: 32
    hop_ms: 16
    top: 0.93
    cepstra: 0
    silence: trimmed
  middle_spectra:
    kind: mfcc
    rate: 11025
    filters: 80
    frame_ms: 46
    hop_ms: 16
    top: 0.93
    cepstra: 0
    silence: trimmed
  mel_spectra:
    kind: mfcc
    rate: 16000
    filters: 64
    frame_ms: 32
    hop_ms: 16
    top: 0.875
    cepstra: 0
    silence: trimmed
  mfcc_dynamic:
    kind: mfcc
    rate: 16000
    filters: 64
    frame_ms: 32
    hop_ms: 16
    top: 0.875
    cepstra: 16
    dynamic: true
    silence: trimmed
  dtcwt_spectra:
    kind: dtcwt
    rate: 16000
    levels: 6
    hop: 160
    top: 0.875
    cepstra: 0
    silence: trimmed

embeddings:
  eq7: {kind: mixture_moments, features: mfcc_speech, components: 4}
  eq7_svm: {kind: mixture_moments, features: mfcc, components: 2}
  dtcwt_pooled: {kind: mean_and_spread, features: dtcwt, window: 1.5}
  dtcwt_whole: {kind: mean_and_spread, features: dtcwt}
  dwt_pooled: {kind: mean_and_spread, features: dwt}
  mfcc_pooled: {kind: mean_and_spread, features: mfcc_11k}
  line_covariance:
    kind: log_covariance
    features: line_spectra
    cepstra: 32
    deltas: 16
    apart: true
    loudness: 2
    mean_weight: 0.9
    ridge: 0.3
    copies: 3
    margin_db: 3
    line: true
    voices: 4
  low_covariance:
    kind: log_covariance
    features: low_spectra
    cepstra: 32
    deltas: 16
    apart: true
    loudness: 2
    mean_weight: 0.9
    ridge: 0.3
    copies: 3
    margin_db: -3
    voices: 4
  middle_covariance:
    kind: log_covariance
    features: middle_spectra
    cepstra: 36
    deltas: 14
    apart: true
    loudness: 2
    mean_weight: 0.9
    ridge: 0.3
    copies: 4
    margin_db: -3
    voices: 4
  mel_covariance:
    kind: log_covariance
    features: mel_spectra
    cepstra: 32
    deltas: 20
    apart: true
    loudness: 2
    mean_weight: 0.9
    ridge: 0.3
    copies: 5
    margin_db: -3
    voices: 4
  dtcwt_covariance:
    kind: log_covariance
    features: dtcwt_spectra
    cepstra: 40
    loudness: 2
    mean_weight: 0.7
    copies: 2
    voices: 4

systems:
  twsvm:
    kind: twin_svm
    input: eq7
    kernel: rbf
    gamma:
    - 0.0625
    - 0.125
    - 0.25
    - 0.5
    - 1
    - 2
    - 4
    degree: 3
    C: 10
    C_rest:
    epsilon: 0.0078125
    solver: active_set
    distance: absolute
    planes: own
    max_basis:
    projection: {kind: standardise}
    normalise: cohort
  svm:
    kind: svm
    input: eq7_svm
    kernel: rbf
    gamma:
    - 0.0625
    - 0.125
    - 0.25
    - 0.5
    - 1
    - 2
    - 4
    degree: 3
    C: 1
    solver: libsvm
    projection: {kind: standardise}
    normalise: cohort
  svm_frames: {kind: frame_svm, input: mfcc, gamma: 2, C: 1}
  gmm: {kind: gmm, input: mfcc, components: 64}
  dtcwt_rvm:
    kind: rvm
    input: dtcwt_pooled
    kernel: linear
    gamma: 1
    max_basis: 6000
  mfplp_vq: {kind: vq, input: mfplp, components: 64}
  plp_vq: {kind: vq, input: plp_20, components: 128}
  mfcc_svm: {kind: frame_svm, input: mfcc_11k_speech, gamma: 1, C: 1}
  mfcc_gmm: {kind: gmm, input: mfcc_11k, components: 32}
  plp_gmm: {kind: gmm, input: plp, components: 32}
  imfcc_gmm: {kind: gmm, input: imfcc, components: 32}
  kl_gmm: {kind: kl, input: mfcc_11k, components: 64, relevance: 4}
  am_wavelet: {kind: gmm, input: am_wavelet, components: 12}
  dtcwt_rvm_plus:
    kind: rvm
    input: dtcwt_covariance
    projection: {kind: lda, shrinkage: 0.35}
    kernel: linear
    candidates: mean
    rows: 16
  best:
    kind: fusion
    normalise: rival
    parts:
      line:
        weight: 1
        kind: matched_cosine
        input: line_covariance
        projection: {kind: wccn, shrinkage: 0.35, between: 0.2, few: 3}
        gain: 0.765
        in_noise: 0.8
        in_din: 0.92
        in_crowd: 1.1
      low:
        weight: 1.5
        needs_hz: 3750
        kind: matched_cosine
        input: low_covariance
        projection: {kind: wccn, shrinkage: 0.35, between: 0.2, few: 3}
        gain: 0.83
        in_noise: 0.8
        in_din: 0.92
        in_crowd: 1.1
      middle:
        weight: 6
        needs_hz: 5000
        kind: matched_cosine
        input: middle_covariance
        projection: {kind: wccn, shrinkage: 0.35, between: 0.15, few: 5}
        gain: 0.835
        in_noise: 0.78
        in_din: 0.92
        in_crowd: 1.1
      mel:
        weight: 10
        needs_hz: 6500
        kind: matched_cosine
        input: mel_covariance
        projection: {kind: wccn, shrinkage: 0.35, between: 0.15, few: 5}
        gain: 1.09
        in_noise: 0.745
        in_din: 0.92
        in_crowd: 1.04
      gmm:
        weight: 2
        fade: 0.85
        needs_hz: 6500
        limit: 1.2
        kind: gmm
        input: mfcc_dynamic
        components: 16
        floor: 0.03

crossed:
  front_ends:
    mfcc: {frames: mfcc_11k, pooled: mfcc_pooled}
    dtcwt: {frames: dtcwt, pooled: dtcwt_whole}
    dwt: {frames: dwt, pooled: dwt_pooled}
  back_ends:
    rvm:
      kind: rvm
      input: pooled
      kernel:
      - linear
      - rbf
      gamma:
      - 0.1
      - 0.3
      - 1
      - 3
    svm:
      kind: svm
      input: pooled
      kernel:
      - linear
      - rbf
      gamma:
      - 0.1
      - 0.3
      - 1
      - 3
    twsvm:
      kind: twin_svm
      input: pooled
      kernel:
      - linear
      - rbf
      gamma:
      - 0.1
      - 0.3
      - 1
      - 3
    gmm: {kind: gmm, input: frames, components: 32}
    vq: {kind: vq, input: frames}
    kl: {kind: kl, input: frames}
    frame_svm: {kind: frame_svm, input: frames}

ablations:
  dtcwt_rvm_plus:
    no_LDA: {projection: {kind: standardise}}
    no_degraded_copies: {copies: 0}
    no_made-up_voices: {voices: 0}
    any_row_as_a_vector: {candidates: rows}
    no_score_normalisation: {normalise: none}
    mean_and_spread_only: {input: dtcwt_whole}
    at_11025_Hz: {rate: 11025, hop: 128}
  best:
    wide_band_only:
      parts.line.weight: 0
      parts.low.weight: 0
      parts.middle.weight: 0
      parts.gmm.weight: 0
    no_GMM: {parts.gmm.weight: 0}
    no_degraded_copies: {copies: 0}
    no_GSM_copy: {line: false}
    silence_kept: {silence: kept}
    no_score_normalisation: {normalise: none}
