# Builds all of the project's code with Clang's sanitizers: see docs/sanitizers.md.

set(TOMOPREP_SANITIZE "" CACHE STRING "address (with undefined behaviour) or thread")
option(TOMOPREP_FUZZ "With TOMOPREP_SANITIZE=address, instrument the parsers for fuzzing" OFF)
if(NOT TOMOPREP_SANITIZE)
  return()
endif()
if(CMAKE_CUDA_COMPILER OR NOT CMAKE_CXX_COMPILER_ID STREQUAL Clang
   OR NOT CMAKE_C_COMPILER_ID STREQUAL Clang)
  message(FATAL_ERROR "TOMOPREP_SANITIZE needs Clang for C and C++, and -DTOMOPREP_CUDA=OFF")
endif()

if(TOMOPREP_SANITIZE STREQUAL address)
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
  # An index past the end of a span or a string_view often stays within its allocation.
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
elseif(TOMOPREP_SANITIZE STREQUAL thread)
  set(sanitizers -fsanitize=thread)
  set(plain_tbb ${PROJECT_BINARY_DIR}/plain_tbb)
  foreach(header info parallel_for parallel_invoke task_arena)
    file(CONFIGURE OUTPUT ${plain_tbb}/tbb/${header}.h
         CONTENT "#include \"tests/support/plain_tbb.hpp\"\n")
  endforeach()
  include_directories(BEFORE ${plain_tbb})
else()
  message(FATAL_ERROR "TOMOPREP_SANITIZE is '${TOMOPREP_SANITIZE}'; it must be address or thread")
endif()
add_compile_options(${sanitizers} -gline-tables-only -fno-omit-frame-pointer)
# Instrumented loops cannot be vectorised.
add_compile_options(-Wno-pass-failed)
# A C program loads the library, which needs the C++ part of the sanitizer.
add_link_options(${sanitizers} $<$<LINK_LANGUAGE:C>:--driver-mode=g++>)
add_compile_definitions(TOMOPREP_SANITIZED)

# Optimising instrumented code takes longer than running it, but for the loops over pixels.
set(CMAKE_C_FLAGS_RELEASE -O0)
set(CMAKE_CXX_FLAGS_RELEASE -O0)
file(GLOB pixel_loops kernels/*.cpp kernels/cpu/*.cpp analysis/*.cpp base/order_statistics.cpp
     data/dtype.cpp data/neighbourhood.cpp data/panel.cpp data/series_mean.cpp
     pipeline/backend/cpu/*.cpp pipeline/plan/survey.cpp)
set_property(SOURCE ${pixel_loops} PROPERTY COMPILE_OPTIONS -O1)
# The tests spend longest in these, and with its checks even operator[] is too large to be inlined.
file(GLOB hottest_loops kernels/recursive_fit.cpp app/phantom/*.cpp kernels/cpu/backprojection.cpp
     kernels/cpu/line_stencil.cpp kernels/cpu/stencil.cpp kernels/cpu/recursive.cpp)
set_property(SOURCE ${hottest_loops} PROPERTY COMPILE_OPTIONS -O2 -mllvm -inline-threshold=1000)

# This is one call of Eigen, which like the other libraries goes unchecked.
set_property(SOURCE base/least_squares.cpp PROPERTY COMPILE_OPTIONS -Os -fno-sanitize=all)

# The coverage that the fuzzers steer by. It would only slow the tests.
if(TOMOPREP_FUZZ)
  file(GLOB parsers io/*/*.cpp io/formats/dicom/*.cpp io/formats/tiff/*.cpp base/text.cpp
       data/geometry.cpp data/parameters/*.cpp pipeline/config/*.cpp)
  set_property(SOURCE ${parsers} PROPERTY COMPILE_OPTIONS -O1 -fsanitize=fuzzer-no-link)
endif()

# Of an inline function's copies the linker keeps the first, so a program starts with the optimised
# units. At a fixed address it also has less to relocate, at each of thousands of starts.
function(tomoprep_link_for_speed program)
  foreach(library engine runs)
    list(APPEND hottest "$<FILTER:$<TARGET_OBJECTS:tomoprep_${library}>,INCLUDE,_O2[^/]*$>")
    list(APPEND others "$<FILTER:$<TARGET_OBJECTS:tomoprep_${library}>,INCLUDE,_O1[^/]*$>")
  endforeach()
  target_link_options(${program} PRIVATE -no-pie ${hottest} ${others})
endfunction()
