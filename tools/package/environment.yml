# What ./dev package runs. Its test installs the conda package with micromamba.
name: mlc-package
channels:
  - conda-forge
  - nodefaults
dependencies:
  - rattler-build>=0.63
  - micromamba
