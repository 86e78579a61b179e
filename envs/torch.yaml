# Scoring with the PyTorch modules, and training a module of your own.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - numpy=2.4.6
  - pytorch-cpu=2.13.0 # On Linux, pip's build brings gigabytes of CUDA.
  - pip
  - pip:
      - llvmlite==0.50.0
      - numba==0.68.1
      - platformdirs==4.16.0
      - safetensors==0.8.0
