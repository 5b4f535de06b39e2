name: covey
channels:
  - conda-forge
  - nodefaults
dependencies:
  # Toolchain
  - gxx >=14,<16
  - cmake >=3.25,<5
  - ninja >=1.11,<2
  # Libraries
  - highs >=1.15,<2
  - libhwy >=1.3,<2
  - eigen >=3.4,<6
  - tbb-devel >=2022,<2024
  - libarrow >=24,<26
  - libparquet >=24,<26
  - libboost-headers >=1.88,<2
  - tomlplusplus >=3.3,<4
  - nlohmann_json >=3.11,<4
  - cli11 >=2.4,<3
  - fmt >=11,<13
  - libiconv >=1.17,<2
  - tzdata
  - libutf8proc >=2.9,<3
  - zlib >=1.3,<2
  - mimalloc >=2.2,<4
  - openmpi >=5,<6
  # The Python module
  - python >=3.11,<3.15
  - nanobind >=2.4,<3
  - scikit-build-core >=0.11,<2
  - pip
  - numpy >=1.26,<3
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
