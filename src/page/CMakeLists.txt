# The page's script and style are compiled in, so that a report needs no other file.
function(read_asset variable file)
  file(READ ${file} text)
  set(${variable} "${text}" PARENT_SCOPE)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
endfunction()
read_asset(uplot_licence ${PROJECT_SOURCE_DIR}/third_party/uplot/LICENSE)
read_asset(uplot_script ${PROJECT_SOURCE_DIR}/third_party/uplot/uPlot.iife.min.js)
read_asset(uplot_style ${PROJECT_SOURCE_DIR}/third_party/uplot/uPlot.min.css)
read_asset(page_script ${CMAKE_CURRENT_SOURCE_DIR}/page.js)
read_asset(page_style ${CMAKE_CURRENT_SOURCE_DIR}/page.css)
configure_file(assets.cpp.in assets.cpp @ONLY)

covey_library(page
  SOURCES
    ${CMAKE_CURRENT_BINARY_DIR}/assets.cpp
    chart.cpp
    chart_json.cpp
    content.cpp
    csv.cpp
    escape.cpp
    folder.cpp
    folder_record.cpp
    json.cpp
    page.cpp
    text.cpp
    thinner.cpp
    words.cpp
  LINKS PUBLIC covey_base nlohmann_json::nlohmann_json PRIVATE ZLIB::ZLIB)
