# @package _global_
# Depth and filters of the DT-CWT.
hydra:
  sweeper:
    params:
      system: dtcwt_rvm
      filters: qshift_a,qshift_b,qshift_d
      levels: 3,4,5,6,7,8
