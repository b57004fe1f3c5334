add_library(mlc_api STATIC boundary.cpp cluster.cpp hook_job.cpp hooks.cpp jobs.cpp model.cpp
                           observer.cpp steps.cpp user_hook.cpp)
target_link_libraries(mlc_api
  PRIVATE mlc_callbacks mlc_checkpoint mlc_device mlc_profile mlc_summaries mlc_training mlc_weights
          Crc32c::crc32c)
