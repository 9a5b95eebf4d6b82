# @package _global_
# Every way to fill in what paper 1 leaves open. Each point also runs what the paper's claims need in that reading.
hydra:
  sweeper:
    params:
      claims: paper1
      system: twsvm
      components: 2,4,8,12
      c0: false,true
      silence: kept,removed
      scaled: true,false
