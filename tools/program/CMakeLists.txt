add_library(mlc_program_flags OBJECT arguments.cpp flag_values.cpp)
target_link_libraries(mlc_program_flags PRIVATE CLI11::CLI11)

# The compiler links this, and the libraries below it, with a model's object file.
add_library(mlc_program STATIC
  commands.cpp
  console.cpp
  interruption.cpp
  main.cpp
  membership.cpp
  model_setup.cpp
  progress_line.cpp
  spin_limit.cpp)
target_link_libraries(mlc_program
  PRIVATE mlc_api mlc_program_flags indicators::indicators nlohmann_json::nlohmann_json)
