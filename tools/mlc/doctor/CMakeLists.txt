add_library(mlc_doctor STATIC doctor.cpp)
target_link_libraries(mlc_doctor PRIVATE mlc_support)
