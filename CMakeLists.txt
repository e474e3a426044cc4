cmake_minimum_required(VERSION 3.25)
project(tomoprep VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Prepares X-ray tomosynthesis projections for reconstruction")

option(TOMOPREP_CUDA "Build the CUDA back end if nvcc is found" ON)
option(TOMOPREP_TESTS "Build the tests" ON)
option(TOMOPREP_PYTHON "Build the Python module, which needs nanobind" OFF)
option(TOMOPREP_UNITY "Compile the C++ files of each folder as one" ON)
option(TOMOPREP_WERROR "Treat warnings as errors" OFF)
set(TOMOPREP_FFT fftw CACHE STRING "The CPU's FFT: fftw (GPL) or kissfft (BSD, slower)")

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
file(GLOB_RECURSE cpu_kernels kernels/*.cpp pipeline/cpu/passes.cpp)
set_property(SOURCE ${cpu_kernels} PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)

# All that needs neither files nor OpenCV.
add_library(tomoprep_engine STATIC)
tomoprep_sources(tomoprep_engine data/*.cpp data/presets/*.cpp kernels/*.cpp kernels/cpu/*.cpp
                 kernels/cpu/fft/${TOMOPREP_FFT}.cpp stages/*.cpp pipeline/*.cpp pipeline/cpu/*.cpp
                 pipeline/stream/*.cpp)
target_link_libraries(tomoprep_engine PUBLIC tomoprep_options
                      PRIVATE PkgConfig::fft TBB::tbb tomlplusplus::tomlplusplus Threads::Threads)
if(CMAKE_CUDA_COMPILER)
  tomoprep_sources(tomoprep_engine kernels/cuda/*.cpp kernels/cuda/*.cu pipeline/cuda/*.cpp
                   pipeline/cuda/*.cu)
  # A warning, and so an error in a checked build: another nvcc may allot registers differently.
  set_source_files_properties(pipeline/cuda/common.cu PROPERTIES COMPILE_OPTIONS -Xptxas=--warn-on-spills)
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
target_link_options(tomoprep_core PRIVATE LINKER:--version-script=${exports})
if(NOT TOMOPREP_SANITIZE)  # A sanitizer's functions are in the executable.
  target_link_options(tomoprep_core PRIVATE LINKER:--no-undefined)
endif()

add_library(tomoprep_io STATIC)
tomoprep_sources(tomoprep_io data/formats/*.cpp data/formats/*/*.cpp pipeline/files/*.cpp)
target_compile_definitions(tomoprep_io PUBLIC TOMOPREP_VERSION="${PROJECT_VERSION}")
target_link_libraries(tomoprep_io PUBLIC tomoprep_engine nlohmann_json::nlohmann_json
                      PRIVATE TBB::tbb TIFF::TIFF HDF5::HDF5 PNG::PNG ZLIB::ZLIB PkgConfig::xxhash
                      tomoprep_dcmtk PkgConfig::openjpeg PkgConfig::lzf ${CMAKE_DL_LIBS})

# What the commands need beyond the library, with OpenCV.
add_library(tomoprep_tools STATIC)
tomoprep_sources(tomoprep_tools data/calibrate/*.cpp data/phantom/*.cpp data/preview/*.cpp)
target_link_libraries(tomoprep_tools PUBLIC tomoprep_engine tomoprep_opencv
                      PRIVATE Boost::headers TBB::tbb)

# GCC takes an inlined replacement of operator new for a mismatch.
set_property(SOURCE app/allocation.cpp PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
add_executable(tomoprep)
tomoprep_sources(tomoprep app/*.cpp app/*/*.cpp)
target_link_libraries(tomoprep PRIVATE tomoprep_c tomoprep_io tomoprep_tools
                      Boost::program_options fmt::fmt)

include(cmake/install.cmake)
if(TOMOPREP_PYTHON)
  add_subdirectory(bindings/python)
endif()
if(TOMOPREP_TESTS)
  enable_testing()
  add_subdirectory(examples)
  add_subdirectory(tests)
endif()
