# Every library comes from the environment that environment.yml describes.
find_package(MLIR 21.1 REQUIRED CONFIG)
find_package(LLD REQUIRED CONFIG)
find_package(dnnl 3 REQUIRED CONFIG)
find_package(nlohmann_json REQUIRED CONFIG)
find_package(CLI11 REQUIRED CONFIG)
find_package(indicators REQUIRED CONFIG)
find_package(libzip REQUIRED CONFIG)
find_package(ZLIB REQUIRED)
find_package(JPEG REQUIRED)
find_package(PNG REQUIRED)
set(Iconv_IS_BUILT_IN OFF) # glibc's loads its encodings from modules, which a host may lack.
find_package(Iconv REQUIRED)
find_path(MLC_BOOST_HEADERS boost/spirit/home/x3.hpp REQUIRED)
find_package(protobuf REQUIRED CONFIG)
find_package(Crc32c REQUIRED CONFIG)
find_package(leveldb REQUIRED CONFIG)
find_package(HDF5 REQUIRED CONFIG COMPONENTS C shared)
set(HIGHFIVE_FIND_HDF5 OFF) # It would look again, through h5cc on the PATH.
find_package(HighFive REQUIRED CONFIG)
find_package(GTest REQUIRED CONFIG)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_path(MLC_UCC_HEADERS ucc/api/ucc.h REQUIRED) # Programs open the library only in a cluster.
find_package(Threads REQUIRED)
