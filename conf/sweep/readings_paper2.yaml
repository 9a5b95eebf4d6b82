# @package _global_
# Every way to fill in what paper 2 leaves open. Each point also runs what the paper's claims need in that reading.
# A null window is the whole segment, and 0 cepstra keeps the sub-bands' log spectra.
hydra:
  sweeper:
    params:
      claims: paper2
      system: dtcwt_rvm
      window: 1.5,3,null
      cepstra: 0,20,40
      silence: kept,removed
