# The tools that the benchmarks run beside covey. They stay out of the product's environment.
name: covey-peers
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python >=3.11,<3.14
  - numpy >=2,<3
  - pytorch-cpu >=2.5,<3
  - pandas >=2.2,<4
  - scipy >=1.13,<2
  - jax >=0.6,<1
  - jaxlib >=0.6,<1 *cpu*
  - scip >=10,<11
  - clarabel >=0.11,<1
