# conda env create && conda activate hatmatrix && hatmatrix start
name: hatmatrix
channels:
  - conda-forge
dependencies:
  - python>=3.15
  - pip
  # pip installs the libraries that pyproject.toml declares, and those that the tests need.
  - pip:
      - -e .
      - hypothesis
      - nbval
      - pytest
      - pytest-xdist
      - pyyaml
      - ruff
      - setuptools
      - statsmodels
