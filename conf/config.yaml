# What `twinvoice run` adds to params.yaml.
defaults:
  - params  # params.yaml and any --params file, as `twinvoice run` has read them
  - _self_
  - experiment: null
  - sweep: null
  - launcher: null
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

system: twsvm
claims: null  # paper1 or paper2: also test that paper's claims, with the short keys as the reading

# Short keys change the chosen system, and null leaves its own value. Any other key of a system works too.
kernel: null
C: null
gamma: null
epsilon: null
components: null
levels: null
filters: null

hydra:
  output_subdir: null  # each job writes point.json, which holds its settings in full
  sweep:
    dir: ""  # a new folder under multirun/
  job:
    name: twinvoice
    chdir: false
