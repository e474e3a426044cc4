# A program for each file in targets/: see docs/sanitizers.md.

file(GLOB targets CONFIGURE_DEPENDS targets/*.cpp)
add_library(tomoprep_fuzz OBJECT EXCLUDE_FROM_ALL harness.cpp ../support/files.cpp)
target_link_libraries(tomoprep_fuzz PUBLIC tomoprep_runs)
target_compile_definitions(tomoprep_fuzz PRIVATE TOMOPREP_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
if(NOT TOMOPREP_SANITIZE STREQUAL address)
  # Never built, but clang-tidy finds their options.
  target_sources(tomoprep_fuzz PRIVATE ${targets})
  return()
endif()

add_custom_target(fuzzers)
foreach(source ${targets})
  cmake_path(GET source STEM name)
  add_executable(fuzz_${name} ${source})
  target_link_libraries(fuzz_${name} PRIVATE tomoprep_fuzz)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzzers fuzz_${name})
endforeach()
