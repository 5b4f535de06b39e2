# All that building covey needs. ./dev adds lines to the last list: see environment-dev.yml.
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
  # The Python module
  - python >=3.11,<3.15
  - nanobind >=2.4,<3
  - scikit-build-core >=0.11,<2
  - pip
  - numpy >=1.26,<3
