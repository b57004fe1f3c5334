add_library(mlc_cluster STATIC cluster.cpp handshake.cpp launchers.cpp link.cpp meeting.cpp
                               onlooker.cpp sockets.cpp tf_config.cpp watch.cpp)
target_link_libraries(mlc_cluster PUBLIC mlc_support
                                  PRIVATE nlohmann_json::nlohmann_json OpenSSL::Crypto)
