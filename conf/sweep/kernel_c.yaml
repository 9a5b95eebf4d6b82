# @package _global_
# Kernels by C for Twin SVM and SVM. The pipeline runs this grid too, as the stage `sweep`.
hydra:
  sweeper:
    params:
      system: twsvm,svm
      kernel: linear,poly,rbf
      C: 1e-4,1e-3,1e-2,1e-1,1,10,100
