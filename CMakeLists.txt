cmake_minimum_required(VERSION 3.25)
project(tomoprep VERSION 0.2.0 LANGUAGES C CXX
        DESCRIPTION "Prepares X-ray tomosynthesis projections for reconstruction")

option(TOMOPREP_CUDA "Build the CUDA back end if nvcc is found" ON)
option(TOMOPREP_TESTS "Build the tests" ON)
option(TOMOPREP_PYTHON "Build the Python module, which needs nanobind" OFF)
set(TOMOPREP_UNITY ON CACHE STRING "Compile neighbouring files as one: ON, OFF, or WHOLE targets")
option(TOMOPREP_WERROR "Treat warnings as errors" OFF)
option(TOMOPREP_LIBRARY_ONLY "Build libtomoprep alone, with no executable, Python or tests" OFF)
set(default_fft fftw)
if(TOMOPREP_LIBRARY_ONLY)
  set(default_fft kissfft)
endif()
set(TOMOPREP_FFT ${default_fft} CACHE STRING "The CPU's FFT: fftw (GPL) or kissfft (BSD, slower)")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

include(cmake/cuda.cmake)
include(cmake/dependencies.cmake)
include(cmake/compiler.cmake)
include(cmake/sanitizers.cmake)
include(cmake/sources.cmake)

# The CPU's kernels inline all that they can see into code with fused multiply-adds, so a neighbour in
# their unit could change their last bits.
if(NOT TOMOPREP_SANITIZE)
  file(GLOB cpu_kernels kernels/*.cpp kernels/cpu/*.cpp pipeline/backend/cpu/passes.cpp)
  set_property(SOURCE ${cpu_kernels} PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
endif()

# This code waits for files and for the kernels, so optimising it further would only slow the build.
if(NOT TOMOPREP_SANITIZE AND CMAKE_BUILD_TYPE STREQUAL Release)
  file(GLOB unhurried runs/*.cpp runs/*/*.cpp app/*.cpp app/commands/*.cpp bindings/c/*.cpp
       io/discovery/*.cpp)
  set_property(SOURCE ${unhurried} APPEND PROPERTY COMPILE_OPTIONS -O1)
endif()

# The engine is all that needs neither files nor OpenCV.
add_library(tomoprep_engine STATIC)
tomoprep_sources(tomoprep_engine base/*.cpp)
tomoprep_sources(tomoprep_engine data/*.cpp data/*/*.cpp)
tomoprep_sources(tomoprep_engine kernels/*.cpp kernels/cpu/*.cpp)
tomoprep_sources(tomoprep_engine stages/*.cpp stages/*/*.cpp)
tomoprep_sources(tomoprep_engine pipeline/*.cpp pipeline/*/*.cpp pipeline/backend/cpu/*.cpp)
# Only this file is compiled with the FFT library's options, so builds with either share the rest.
target_sources(tomoprep_engine PRIVATE kernels/cpu/fft/${TOMOPREP_FFT}.cpp)
set_property(SOURCE kernels/cpu/fft/${TOMOPREP_FFT}.cpp APPEND PROPERTY COMPILE_OPTIONS ${fft_CFLAGS})
target_link_libraries(tomoprep_engine PUBLIC tomoprep_options nlohmann_json::nlohmann_json
                      PRIVATE Boost::headers Eigen3::Eigen ${fft_LINK_LIBRARIES} TBB::tbb
                      tomlplusplus::tomlplusplus Threads::Threads)
if(CMAKE_CUDA_COMPILER)
  # Each of these takes long enough to be worth a core of its own, where there are cores to spare.
  cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)
  if(cores GREATER 4)
    file(GLOB instantiations pipeline/backend/cuda/*.cu)
    set_property(SOURCE ${instantiations} PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
  endif()
  # A warning, and so an error in a checked build: another nvcc may allot registers differently.
  set_property(SOURCE pipeline/backend/cuda/fused_chains.cu
               PROPERTY COMPILE_OPTIONS -Xptxas=--warn-on-spills)
  tomoprep_sources(tomoprep_engine kernels/cuda/*.cpp kernels/cuda/*.cu pipeline/backend/cuda/*.cpp
                   pipeline/backend/cuda/*.cu)
  target_compile_definitions(tomoprep_engine PRIVATE TOMOPREP_WITH_CUDA
                             TOMOPREP_CUDA_LIBRARY_DIR="${CUDAToolkit_LIBRARY_DIR}")
  target_link_libraries(tomoprep_engine PRIVATE CUDA::cudart_static ${CMAKE_DL_LIBS})
endif()

add_library(tomoprep_c OBJECT)
tomoprep_sources(tomoprep_c bindings/c/*.cpp)
target_compile_definitions(tomoprep_c PRIVATE TOMOPREP_VERSION="${PROJECT_VERSION}")
target_link_libraries(tomoprep_c PUBLIC tomoprep_engine)

# What a scanner links: the engine behind its C interface, and nothing else exported.
set(exports ${PROJECT_SOURCE_DIR}/bindings/c/exports.map)
add_library(tomoprep_core SHARED)
add_library(tomoprep::core ALIAS tomoprep_core)
set_target_properties(tomoprep_core PROPERTIES OUTPUT_NAME tomoprep EXPORT_NAME core SOVERSION 1
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib LINK_DEPENDS ${exports})
target_include_directories(tomoprep_core INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(tomoprep_core PRIVATE tomoprep_c)
# oneTBB's workers outlive every pipeline, so dlclose must not unload their code.
target_link_options(tomoprep_core PRIVATE LINKER:--version-script=${exports} LINKER:-z,nodelete)
if(NOT TOMOPREP_SANITIZE)  # A sanitizer's functions are in the executable.
  target_link_options(tomoprep_core PRIVATE LINKER:--no-undefined)
endif()

if(TOMOPREP_LIBRARY_ONLY)
  include(cmake/notices.cmake)
  include(cmake/install.cmake)
  return()
endif()

# The batch's page is compiled in, as a string.
file(READ runs/batch/page.html page)
file(CONFIGURE OUTPUT generated/page.html.inc CONTENT "R\"page(@page@)page\"" @ONLY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS runs/batch/page.html)

# All that needs files or OpenCV, apart from the command line. scripts/check_includes.py keeps its
# folders apart.
add_library(tomoprep_runs STATIC)
tomoprep_sources(tomoprep_runs io/*/*.cpp)
tomoprep_sources(tomoprep_runs io/formats/*/*.cpp)
tomoprep_sources(tomoprep_runs analysis/*.cpp)
tomoprep_sources(tomoprep_runs runs/*.cpp runs/*/*.cpp)
tomoprep_sources(tomoprep_runs app/phantom/*.cpp app/preview/*.cpp)
target_compile_definitions(tomoprep_runs PUBLIC TOMOPREP_VERSION="${PROJECT_VERSION}")
target_include_directories(tomoprep_runs PRIVATE ${PROJECT_BINARY_DIR}/generated)
target_link_libraries(tomoprep_runs PUBLIC tomoprep_engine tomoprep_opencv fmt::fmt
                      PRIVATE Boost::headers TBB::tbb TIFF::TIFF HDF5::HDF5 PNG::PNG ZLIB::ZLIB
                      PkgConfig::xxhash tomoprep_dcmtk PkgConfig::openjpeg PkgConfig::lzf
                      ${CMAKE_DL_LIBS})

# GCC takes an inlined replacement of operator new for a mismatch.
set_property(SOURCE app/allocation.cpp PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
add_executable(tomoprep)
tomoprep_sources(tomoprep app/*.cpp app/bench/*.cpp app/commands/*.cpp)
target_link_libraries(tomoprep PRIVATE tomoprep_c tomoprep_runs Boost::program_options TBB::tbb)

include(cmake/notices.cmake)
include(cmake/install.cmake)
if(TOMOPREP_PYTHON)
  add_subdirectory(bindings/python)
endif()
if(TOMOPREP_TESTS)
  enable_testing()
  add_subdirectory(examples)
  add_subdirectory(tests)
  if(TOMOPREP_SANITIZE)
    tomoprep_link_for_speed(tomoprep)
    tomoprep_link_for_speed(tomoprep_tests)
  endif()
endif()
