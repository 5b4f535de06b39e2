# What `./dev wheel` adds to environment.yml.
dependencies:
  - auditwheel >=6,<7
  - patchelf
  - wheel
  # Later builds need a newer libstdc++ than Debian 12 and Ubuntu 22.04 have.
  - tbb 2022.0.*
