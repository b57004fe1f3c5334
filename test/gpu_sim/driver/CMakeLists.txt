mlc_stand_in(sim_driver cuda 1
  api/contexts.cpp api/copies.cpp api/devices.cpp api/errors.cpp api/events.cpp api/graphs.cpp
  api/memory.cpp api/modules.cpp api/streams.cpp
  exports.cpp footprint.cpp heap.cpp machine.cpp scheduler.cpp settings.cpp stream.cpp
  transfers.cpp)
target_link_libraries(sim_driver PRIVATE sim_ptx Threads::Threads)
# Its threads outlive any dlclose.
target_link_options(sim_driver PRIVATE LINKER:-z,nodelete)
