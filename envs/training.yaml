# The compiled networks and optimizers. Steps that only move files use it too.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      - llvmlite==0.50.0
      - numba==0.68.1
      - numpy==2.4.6
      - platformdirs==4.16.0
      - safetensors==0.8.0
