# The pages here come from TableGen. `./dev build reference` renews them, and a test fails while one
# is out of date.
add_custom_target(reference)

function(mlc_reference_page name source generator)
  add_custom_target(reference_${name} ALL)
  mlc_tablegen(reference_${name} ../../${source} ${name}.md ${generator})
  set(fresh ${PROJECT_BINARY_DIR}/generated/docs/reference/${name}.md)
  set(page ${CMAKE_CURRENT_SOURCE_DIR}/${name}.md)
  add_dependencies(reference reference_${name})
  add_custom_command(TARGET reference POST_BUILD
    COMMAND ${CMAKE_COMMAND} -E copy_if_different ${fresh} ${page})
  add_test(NAME Reference.${name}_is_what_dev_build_reference_writes
           COMMAND ${CMAKE_COMMAND} -E compare_files ${fresh} ${page})
endfunction()

mlc_reference_page(nn dialects/nn/ops.td -gen-dialect-doc)
mlc_reference_page(dist dialects/dist/ops.td "-gen-dialect-doc -dialect dist")
mlc_reference_page(exec dialects/exec/ops.td -gen-dialect-doc)
mlc_reference_page(passes docs/reference/passes.td -gen-pass-doc)
