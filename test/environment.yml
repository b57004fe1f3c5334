# Keras, the reference for numbers, and the Python tools. Only tests, lint and benchmarks use it.
name: mlc-test
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - keras=3.15.1
  - jax=0.10.2
  - jaxlib=0.10.2=cpu*
  - h5py
  - numpy
  - scikit-learn
  - pytest
  - pytest-xdist
  - selenium
  - markdown-it-py
  - ruff
  - mypy
  - shellcheck
  - biome=2.4
  - matplotlib-base
  - openmpi
  - make
  - pkg-config
