# @package _global_
# submitit's local executor, to try a Slurm sweep without a cluster. It starts every point at once.
defaults:
  - override /hydra/launcher: submitit_local
