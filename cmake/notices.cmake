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

set(boost libboost${Boost_VERSION_MAJOR}.${Boost_VERSION_MINOR}-dev)
foreach(package ${boost} libdcmtk-dev libeigen3-dev libfftw3-dev libfmt-dev libhdf5-dev libkissfft-dev
        liblzf-dev libopencv-core-dev libopenjp2-7-dev libpng-dev libtbb-dev libtiff-dev
        libtomlplusplus-dev libutfcpp-dev libxxhash-dev nlohmann-json3-dev zlib1g-dev)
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
