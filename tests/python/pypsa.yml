# For ./dev pypsa, which adds the Python of the build. PyPSA 1.1 cannot index the text of pandas 3,
# on which the other tests run.
name: covey-pypsa
channels:
  - conda-forge
  - nodefaults
dependencies:
  - pypsa >=1,<2
  - pandas >=2.2,<3
  - highs >=1.15,<2
  - pytest >=8,<10
