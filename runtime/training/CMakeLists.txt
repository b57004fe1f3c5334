add_library(mlc_training STATIC adapting.cpp checkpointer.cpp evaluator.cpp feed.cpp fit.cpp
                                fit_plan.cpp inference.cpp outputs.cpp rewind.cpp runner.cpp
                                serve.cpp session.cpp settings.cpp)
target_link_libraries(mlc_training PUBLIC mlc_data mlc_engine
                                   PRIVATE mlc_checkpoint mlc_device mlc_weights Crc32c::crc32c)
