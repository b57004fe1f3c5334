# Everything that builds mlc. ./dev makes this environment for you.
name: mlc
channels:
  - conda-forge
  - nodefaults
dependencies:
  - mlir=21.1.8
  - llvmdev=21.1.8
  - llvm-tools=21.1.8
  - lld=21.1.8
  - clangxx=21.1.8
  - clang-tools=21.1.8
  - clangdev=21.1.8
  - lit
  - onednn=3.13
  - hdf5
  - highfive
  - libzip
  - ucc
  - openssl
  - libprotobuf
  - libcrc32c
  - leveldb
  - libiconv
  - libjpeg-turbo
  - libpng
  - zlib
  - zstd
  - libboost-headers
  - nlohmann_json
  - cli11
  - indicators
  - gtest
  - cmake
  - ninja
  - ccache
