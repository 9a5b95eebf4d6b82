# @package _global_
# A process on each core of this machine.
defaults:
  - override /hydra/launcher: joblib

hydra:
  job:
    env_set:
      TWINVOICE_THREADS: "1"
