# What ./dev adds to environment.yml.
dependencies:
  # Parquet in the C++ library and its programs, and covey-mpi
  - libarrow >=24,<26
  - libparquet >=24,<26
  - openmpi >=5,<6
  # Tests and benchmarks
  - catch2 >=3.7,<4
  - benchmark >=1.9,<2
  - pytest >=8,<10
  - scipy >=1.13,<2
  - pandas >=2.2,<4
  - pyarrow-core
  - jsonschema >=4,<5
  - highspy
  - pyomo >=6.8,<7
  - pulp >=2.8,<4
  - linopy >=0.4,<1
  # Linters and fuzzers. clang-tidy takes its built-in headers from clang.
  - clang-format >=22,<23
  - clang-tools >=22,<23
  - clang-22 >=22,<23
  - compiler-rt22
  - ruff >=0.12,<1
  - mypy >=1.15,<3
