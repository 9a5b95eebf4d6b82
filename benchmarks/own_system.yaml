# A user's own system, for study_parts.py.
embeddings:
  own_vector: {kind: function, function: benchmarks.own_features.embed, rate: 16000}
systems:
  own:
    kind: estimator
    input: own_vector
    projection: {kind: standardise}
    estimator: {_target_: sklearn.linear_model.LogisticRegression, C: [0.1, 10]}
