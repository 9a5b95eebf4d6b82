# The systems of plain_script.py, for our_script.py.
features:
  plain_mfcc: {kind: mfcc, rate: 16000, filters: 26, cepstra: 12}
  plain_dtcwt: {kind: dtcwt, rate: 11025, levels: 7, filters: qshift_b, frame: 1024, hop: 256, bins: 32, cepstra: 20}
embeddings:
  plain_eq7: {kind: mixture_moments, features: plain_mfcc, components: 12}
  plain_pooled: {kind: mean_and_spread, features: plain_dtcwt}
systems:
  plain_gmm: {kind: gmm, input: plain_mfcc, components: 12}
  plain_twsvm: {kind: twin_svm, input: plain_eq7, C: 10, gamma: [0.25, 0.5, 1, 2, 4]}
  plain_svm: {kind: svm, input: plain_eq7, C: 1, gamma: [0.25, 0.5, 1, 2, 4]}
  plain_dtcwt_rvm: {kind: rvm, input: plain_pooled, kernel: [linear, rbf], gamma: [0.1, 0.3, 1, 3]}
