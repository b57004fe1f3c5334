cmake_minimum_required(VERSION 3.20)
project(fit_digits CXX)

find_package(mlc 0.1 REQUIRED)

mlc_add_model(digits ../digits.json --batch-size 64)

add_executable(fit_digits fit_digits.cpp)
target_compile_features(fit_digits PRIVATE cxx_std_17)
target_link_libraries(fit_digits PRIVATE digits)
