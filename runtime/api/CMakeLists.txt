add_library(mlc_api STATIC
  boundary.cpp
  checkpoints.cpp
  cluster.cpp
  hook_job.cpp
  host_libraries.cpp
  image.cpp
  job_options.cpp
  jobs.cpp
  library_image.cpp
  loop.cpp
  model.cpp
  observer.cpp
  steps.cpp
  user_hook.cpp
  weights.cpp)
target_link_libraries(mlc_api
  PRIVATE mlc_callbacks mlc_checkpoint mlc_device mlc_profile mlc_summaries mlc_training mlc_weights
          Crc32c::crc32c)
