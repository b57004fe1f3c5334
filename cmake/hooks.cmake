# mlc_add_hook(NAME SOURCE) builds NAME.so as a user would, in the matching folder under build/.
function(mlc_add_hook name source)
  add_library(${name} MODULE ${source})
  target_include_directories(${name} PRIVATE ${PROJECT_BINARY_DIR}/include)
  set_target_properties(${name} PROPERTIES PREFIX "" C_STANDARD 99 C_EXTENSIONS OFF)
endfunction()
