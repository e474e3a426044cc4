# Gathers the licence notices of the dependencies in licenses/ of the build folder, for the packages.

set(notices ${PROJECT_BINARY_DIR}/licenses)
file(MAKE_DIRECTORY ${notices})

function(tomoprep_notice name file)
  if(EXISTS "${file}")
    configure_file(${file} ${notices}/${name} COPYONLY)
  else()
    message(STATUS "The packages will lack the notice of ${name}: there is no ${file}")
  endif()
endfunction()

set(packages libboost${Boost_VERSION_MAJOR}.${Boost_VERSION_MINOR}-dev libeigen3-dev libtbb-dev
    libtomlplusplus-dev libutfcpp-dev nlohmann-json3-dev)
if(TOMOPREP_FFT STREQUAL fftw)
  list(APPEND packages libfftw3-dev)
else()
  list(APPEND packages libkissfft-dev)
endif()
if(NOT TOMOPREP_LIBRARY_ONLY)
  list(APPEND packages libdcmtk-dev libfmt-dev libhdf5-dev liblzf-dev libopencv-core-dev
       libopenjp2-7-dev libpng-dev libtiff-dev libxxhash-dev zlib1g-dev)
endif()
foreach(package ${packages})
  string(REGEX REPLACE "-dev$" "" name ${package})
  tomoprep_notice(${name} /usr/share/doc/${package}/copyright)
endforeach()
if(CMAKE_CUDA_COMPILER)  # Its runtime, CUB and NVTX are compiled in.
  file(REAL_PATH ${CUDAToolkit_BIN_DIR}/.. toolkit)
  file(GLOB terms ${toolkit}/EULA.txt ${toolkit}/LICENSE
       ${toolkit}/dist-info/nvidia_cuda_runtime-*/licenses/* /usr/share/doc/cuda-cudart-*/copyright)
  list(APPEND terms ${toolkit}/EULA.txt)
  list(GET terms 0 terms)
  tomoprep_notice(cuda ${terms})
endif()
