# @package _global_
# A Slurm job for each point. Needs the `slurm` extra, and a folder that all nodes share.
defaults:
  - override /hydra/launcher: submitit_slurm

hydra:
  launcher:
    cpus_per_task: 2
    mem_gb: 4
    timeout_min: 60
