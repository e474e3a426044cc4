# Against an installed tomoprep:  cmake -S examples -B build-examples && cmake --build build-examples

cmake_minimum_required(VERSION 3.25)
project(tomoprep_examples LANGUAGES C CXX)

if(NOT TARGET tomoprep::core)
  find_package(tomoprep REQUIRED)
endif()
find_package(Threads REQUIRED)

add_executable(example_detector detector.cpp)
target_compile_features(example_detector PRIVATE cxx_std_20)
target_link_libraries(example_detector PRIVATE tomoprep::core Threads::Threads)

add_executable(example_detector_c detector.c)
set_target_properties(example_detector_c PROPERTIES C_STANDARD 11 C_EXTENSIONS OFF)
target_compile_options(example_detector_c PRIVATE -Wall -Wextra -pedantic-errors)
target_link_libraries(example_detector_c PRIVATE tomoprep::core Threads::Threads m)

find_package(PkgConfig)
if(PkgConfig_FOUND)
  pkg_check_modules(aravis QUIET IMPORTED_TARGET aravis-0.8)
endif()
if(aravis_FOUND)
  add_executable(example_genicam genicam.cpp)
  target_compile_features(example_genicam PRIVATE cxx_std_20)
  target_link_libraries(example_genicam PRIVATE tomoprep::core PkgConfig::aravis)
endif()

include(CheckLanguage)
if(NOT DEFINED CMAKE_CUDA_COMPILER)
  check_language(CUDA)
endif()
if(CMAKE_CUDA_COMPILER)
  enable_language(CUDA)
  if(NOT CMAKE_CUDA20_STANDARD_COMPILE_OPTION)  # CMake 3.25.1 does not know that nvcc has C++20.
    set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  endif()
  foreach(name device_consumer custom_stage)
    add_executable(example_${name} ${name}.cu)
    set_target_properties(example_${name} PROPERTIES CUDA_STANDARD 20 CUDA_EXTENSIONS OFF)
    target_link_libraries(example_${name} PRIVATE tomoprep::core)
  endforeach()
endif()
