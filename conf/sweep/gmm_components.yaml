# @package _global_
# Components of the speakers' GMMs, and of the GMM behind the eq. 7 embedding.
hydra:
  sweeper:
    params:
      system: gmm,twsvm
      components: 1,2,4,8,12,16,32
