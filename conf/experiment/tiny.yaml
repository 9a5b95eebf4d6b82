# @package _global_
# Six synthetic voices, to try a sweep in seconds.
corpus:
  name: builtin
  builtin:
    speakers: 6
