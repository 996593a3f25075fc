# The jobs' environment under `--sdm conda`. Its pins are those of requirements.txt, so that it
# gives the same numbers as `make run`.
channels:
  - conda-forge
dependencies:
  - python=3.12
  - pip
  - pip:
      - filelock==4.7.0
      - implicit==0.7.3
      - jinja2==3.1.6
      - llvmlite==0.50.0
      - numba==0.68.1
      - numpy==2.4.6
      - pandas==3.1.2
      - pip==26.3.1
      - psutil==7.2.2
      - pyarrow==27.0.0
      - pydantic==2.14.4
      - pyoxigraph==0.5.13
      - python-calamine==0.12.0
      - pyyaml==6.0.5
      - rdflib==7.6.0
      - requests==2.34.2
      - scipy==1.17.1
      - threadpoolctl==3.8.0
      - tqdm==4.70.2
      - urllib3==2.8.1
      - vl-convert-python==1.9.0.post1
