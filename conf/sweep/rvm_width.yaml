# @package _global_
# Kernel by width for the RVM. The linear kernel has no width, so its row is flat.
hydra:
  sweeper:
    params:
      system: dtcwt_rvm
      kernel: linear,poly,rbf
      gamma: 0.03,0.1,0.3,1,3,10
