# @package _global_
# Twin SVM with its dual solved by qpsolvers and OSQP, at one kernel width.
system: twsvm
gamma: 3
solver: osqp
