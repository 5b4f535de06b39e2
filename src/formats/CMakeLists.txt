# A sanitizer has an iconv of its own, which would pass for the C library's.
find_library(COVEY_ICONV_LIBRARY iconv)
if(COVEY_ICONV_LIBRARY)
  set(Iconv_IS_BUILT_IN FALSE)
endif()
find_package(Iconv REQUIRED GLOBAL)
find_package(utf8proc CONFIG REQUIRED GLOBAL)
find_package(ZLIB REQUIRED GLOBAL)
covey_library(formats
  SOURCES
    cell_numbers.cpp
    csv_records.cpp
    dec.cpp
    frame_cells.cpp
    gzip_file.cpp
    lp.cpp
    lp_sections.cpp
    lp_tokens.cpp
    model_file.cpp
    mps.cpp
    network_file.cpp
    roster.cpp
    settings_file.cpp
    sheet.cpp
    sheet_layout.cpp
    summary_rows.cpp
    table_file.cpp
    text_file.cpp
    times.cpp
    toml_file.cpp
    toml_text.cpp
    unicode.cpp
  LINKS PUBLIC covey_base PRIVATE
    tomlplusplus::tomlplusplus utf8proc::utf8proc ZLIB::ZLIB Iconv::Iconv)

if(Parquet_FOUND)
  target_sources(covey_formats PRIVATE parquet.cpp)
  target_link_libraries(covey_formats PRIVATE Arrow::arrow_shared Parquet::parquet_shared)
else()
  target_sources(covey_formats PRIVATE no_parquet.cpp)
endif()

# A program that links covey_lazy_parquet loads Arrow only to read Parquet: see parquet_loader.cpp.
add_library(covey_lazy_parquet INTERFACE)
if(LINUX AND Parquet_FOUND)
  add_library(covey_parquet MODULE parquet_module.cpp)
  target_link_libraries(covey_parquet PRIVATE covey_formats)
  target_link_options(covey_parquet PRIVATE LINKER:--as-needed,--exclude-libs,ALL)
  set_target_properties(covey_parquet PROPERTIES LIBRARY_OUTPUT_DIRECTORY
                        ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBDIR})
  covey_find_libraries(covey_parquet .)
  install(TARGETS covey_parquet LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR} COMPONENT programs)

  add_dependencies(covey_lazy_parquet covey_parquet)
  target_sources(covey_lazy_parquet INTERFACE parquet_loader.cpp)
  target_compile_definitions(covey_lazy_parquet INTERFACE
    "COVEY_PARQUET_MODULE=\"../${CMAKE_INSTALL_LIBDIR}/$<TARGET_FILE_NAME:covey_parquet>\"")
  target_link_libraries(covey_lazy_parquet INTERFACE ${CMAKE_DL_LIBS})
  target_link_options(covey_lazy_parquet INTERFACE LINKER:--as-needed)
endif()
