# Each module follows those that it imports.
set(modules format.js dom.js plan.js selection.js wording.js list.js item_list.js figures.js
            graph.js layers.js layout.js drawing.js chart.js exchanges.js details.js schedule.js
            memory.js main.js)
set(web ${CMAKE_CURRENT_SOURCE_DIR}/web)
list(TRANSFORM modules PREPEND web/ OUTPUT_VARIABLE module_files)
add_custom_command(OUTPUT page.inc
  COMMAND ${CMAKE_COMMAND} -DWEB=${web} "-DMODULES=${modules}" -DOUTPUT=page.inc
          -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
  DEPENDS embed.cmake web/page.html web/page.css ${module_files}
  COMMENT "Embedding the page" VERBATIM)

add_library(mlc_page_render STATIC render.cpp page.inc)
target_include_directories(mlc_page_render SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(mlc_page_render PRIVATE nlohmann_json::nlohmann_json)

add_library(mlc_page STATIC arena.cpp attribution.cpp extract.cpp step.cpp)
mlc_use_mlir(mlc_page)
target_link_libraries(mlc_page PUBLIC mlc_page_render mlc_compiler mlc_frontend)
