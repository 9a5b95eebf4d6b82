"""Estimators on arrays. Only twin_svm, rvm, gmm and base import scikit-learn; the rest is the mathematics."""
