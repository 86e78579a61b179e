# Simulators, the TCLab emulator and the log reader.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
      - llvmlite==0.50.0
      - numba==0.68.1
      - numpy==2.4.6
      - openpyxl==3.1.5
      - pandas==3.1.2
      - pyarrow==27.0.0
      - tclab==1.0.0
