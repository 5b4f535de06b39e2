# A project of its own, which fuzz/run builds with clang. A target compiles only what it reaches.
cmake_minimum_required(VERSION 3.25)
project(covey_fuzz LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
add_compile_options(-O1 -gline-tables-only -D_GLIBCXX_ASSERTIONS -ffp-contract=off ${sanitizers}
                    -fsanitize=fuzzer-no-link)
add_link_options(${sanitizers} -fsanitize=fuzzer)
add_subdirectory(.. covey EXCLUDE_FROM_ALL)

# covey_part(NAME FOLDER FILE...): some files of a library, without all that the others need.
function(covey_part name folder)
  list(TRANSFORM ARGN PREPEND ../src/${folder}/ OUTPUT_VARIABLE sources)
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC covey_base)
endfunction()

covey_part(readers formats dec.cpp gzip_file.cpp lp.cpp lp_sections.cpp lp_tokens.cpp
           model_file.cpp mps.cpp text_file.cpp unicode.cpp)
target_link_libraries(readers PRIVATE utf8proc::utf8proc Iconv::Iconv ZLIB::ZLIB)
covey_part(blocks solve blocks/detect.cpp blocks/row_groups.cpp blocks/split.cpp)
target_link_libraries(blocks PUBLIC readers)
covey_part(tables formats cell_numbers.cpp csv_records.cpp settings_file.cpp sheet.cpp sheet_layout.cpp
           summary_rows.cpp times.cpp frame_cells.cpp toml_file.cpp toml_text.cpp)
target_link_libraries(tables PUBLIC readers tomlplusplus::tomlplusplus)
covey_part(restarts track state/checkpoint.cpp regret_meter.cpp track.cpp tracker.cpp)
target_link_libraries(restarts PUBLIC covey_device covey_track_core covey_threads)

function(covey_fuzzer name header target library)
  add_executable(${name} main.cpp)
  target_compile_definitions(${name} PRIVATE COVEY_FUZZ_HEADER="${header}" COVEY_FUZZ_TARGET=${target})
  target_link_libraries(${name} PRIVATE ${library})
endfunction()

covey_fuzzer(mps models.h kMps readers)
covey_fuzzer(lp models.h kLp readers)
covey_fuzzer(dec models.h kDec blocks)
covey_fuzzer(formula formulas.h kFormula covey_base)
covey_fuzzer(table files.h kTable tables)
covey_fuzzer(settings files.h kSettings tables)
covey_fuzzer(message states.h kMessage restarts)
covey_fuzzer(checkpoint states.h kCheckpoint restarts)
