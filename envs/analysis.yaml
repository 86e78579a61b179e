# Experiments, tables and figures that run models and simulators.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - numpy=2.4.6
  - pytorch-cpu=2.13.0
  - pip
  - pip:
      - jinja2==3.1.6
      - llvmlite==0.50.0
      - matplotlib==3.11.2
      - numba==0.68.1
      - pandas==3.1.2
      - platformdirs==4.16.0
      - safetensors==0.8.0
      - scipy==1.17.1
      - tclab==1.0.0
