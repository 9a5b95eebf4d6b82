# @package _global_
# Hydra's own basic launcher: one job after another, each composed afresh.
defaults:
  - override /hydra/launcher: basic
