# Turns the CUDA language on where there is a compiler for it.

if(TOMOPREP_CUDA)
  if(NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
    find_program(CMAKE_CUDA_COMPILER nvcc PATHS /usr/local/cuda/bin)
  elseif(NOT CMAKE_CUDA_COMPILER)
    set(CMAKE_CUDA_COMPILER $ENV{CUDACXX} CACHE FILEPATH "" FORCE)
  endif()
else()
  set(CMAKE_CUDA_COMPILER "")
endif()

if(CMAKE_CUDA_COMPILER)
  execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --version OUTPUT_VARIABLE banner)
  if(banner MATCHES "release ([0-9]+)" AND CMAKE_MATCH_1 LESS 12)
    message(WARNING "C++20 needs nvcc 12 or later, and ${CMAKE_CUDA_COMPILER} is older")
    set(CMAKE_CUDA_COMPILER "")
  endif()
endif()

if(NOT CMAKE_CUDA_COMPILER)
  message(STATUS "Building without CUDA: tomoprep will run on the CPU only")
  return()
endif()

if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  # Code for 8.0 also runs on 8.6 and 8.9, and the driver compiles the PTX of 9.0 for later cards.
  set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 90 CACHE STRING "The GPUs to compile for")
endif()
if(TOMOPREP_DEMO_ARCHITECTURE)  # See scripts/demo.sh.
  set(CMAKE_CUDA_ARCHITECTURES ${TOMOPREP_DEMO_ARCHITECTURE})
endif()
enable_language(CUDA)
if(NOT CMAKE_CUDA20_STANDARD_COMPILE_OPTION)  # CMake 3.25.1 does not know that nvcc has C++20.
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
endif()
set(CMAKE_CUDA_STANDARD 20)
set(CMAKE_CUDA_EXTENSIONS OFF)
find_package(CUDAToolkit REQUIRED)
message(STATUS "Building with CUDA ${CUDAToolkit_VERSION} for ${CMAKE_CUDA_ARCHITECTURES}")

# The kernels are the same for 7.5 and 8.0, so one run of the compiler's front end serves both.
if("75-real" IN_LIST CMAKE_CUDA_ARCHITECTURES AND "80-real" IN_LIST CMAKE_CUDA_ARCHITECTURES
   AND "90" IN_LIST CMAKE_CUDA_ARCHITECTURES)
  list(REMOVE_ITEM CMAKE_CUDA_ARCHITECTURES 75-real 80-real)
  string(APPEND CMAKE_CUDA_FLAGS " --generate-code=arch=compute_75,code=[sm_75,sm_80]")
endif()
