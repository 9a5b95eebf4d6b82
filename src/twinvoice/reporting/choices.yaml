Corpus: >-
  AHUMADA and GAUDI need a signed licence, and PDA is a separate download with 11 speakers. A corpus's men stand in
  for AHUMADA and its women for GAUDI; each subset is trained on its own speakers only.
Segments: >-
  Six of 9 s to train and ten of 6 s to test, from separate utterances, as in paper 1; speechocean has too little
  speech for that. Paper 2 gives no split, so it uses the same segments, resampled to its 11.025 kHz.
MFCC: >-
  Paper 1 gives only the 12 dimensions. We use 26 mel filters on 25 ms frames. Whether c0 is one of the 12, and whether
  silence is removed, are readings. There is no mean subtraction: the first half of eq. 7 is the mean frame, which it would erase.
GMM: >-
  "12-dimensional" does not give the number of components, so 2, 4, 8 and 12 are readings. Mixtures are diagonal, with standard
  EM, since eq. 5 centres on the previous mean and eq. 6 sums to n where it means k.
Scaling: >-
  The paper scales nothing, and then the variances of eq. 7 swamp its means in any kernel. Standardised and unscaled
  embeddings are both readings.
Kernel width: >-
  Neither paper gives one, and it can decide a comparison. Each classifier takes its own by cross-validation on training
  audio; the table of widths shows the rest.
Twin SVM distance: >-
  Eq. 11 is a plain absolute value, though its text says perpendicular distance. Cross-validation prefers the
  equation, and 2 to the power -7 for the ridge that makes its dual solvable.
Paper 1's SVM: >-
  It may mean an SVM on the embedding or on frames. We run both. The second has a squared hinge
  loss and a Nystroem kernel approximation, on 400 frames a speaker.
DT-CWT features: >-
  Paper 2 gives no levels, filters, framing or pooling. We take 7 levels, a short spectrum of every sub-band, its
  logarithm and its cosine coefficients, then their mean and spread over a window. The window, the number of coefficients and
  silence removal are readings. Only the scaling is learned.
RVM: >-
  One model for each speaker against the rest, with a linear or RBF kernel chosen by cross-validation. Past
  6,000 training rows, which neither librispeech50 nor speechocean has, only that many are candidate vectors. Eq. 9 prints a sum
  sign for the covariance; we follow Tipping (2001) and Tipping and Faul (2003).
Paper 2's baselines: >-
  It quotes them from other papers, some on other corpora. We run them on the same trials. The recipes follow those papers'
  abstracts, and cross-validation picks each one's size, features and silence removal.
Verification scores: >-
  Every replicated system subtracts the mean of the five best other speakers' scores. That suits enrolled impostors
  better than strangers, so both are reported.
Thresholds: >-
  Fixed where FAR equals FRR on cross-validated training scores, before any test audio is scored.
Time: >-
  Paper 2 does not say what it timed, so extraction, training and scoring are given apart. Its MFCC row is our MFCC-GMM.
