# The options that all of the project's code is compiled with.

set(cxx_options -Wall -Wextra -Wshadow
    -ffp-contract=fast
    # These two let loops with comparisons and square roots vectorise. They change no result.
    -fno-math-errno -fno-trapping-math)

if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # By default GCC spends a tenth of its time in collecting garbage, from 128 MB on.
  list(APPEND cxx_options --param=ggc-min-heapsize=1048576)
endif()

set(cuda_options
    --expt-relaxed-constexpr  # constexpr functions serve on the GPU as they are.
    --fmad=false              # See mad() in kernels/portable.hpp.
    -lineinfo
    --threads=0               # The architectures of one file are compiled side by side.
    -Xcompiler=-Wall,-Wextra)

# Most of the library is the kernels' line tables, which Nsight's source view needs.
if(CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.8 AND NOT TOMOPREP_DEMO_ARCHITECTURE)
  list(APPEND cuda_options --compress-mode=size)
  # That mode's own level would take a sixth of nvcc's time, to gain a fifth in size. The level is
  # not in NVIDIA's manual, so it is given only where it is known.
  if(CUDAToolkit_VERSION MATCHES "^13\\.0\\.")
    list(APPEND cuda_options -Xfatbin=-compress-all,-compress-level=9)
  endif()
endif()

if(TOMOPREP_WERROR)
  list(APPEND cxx_options -Werror)
  list(APPEND cuda_options -Werror=all-warnings -Xcompiler=-Werror)
endif()

# With paths relative to the checkout, a wheel's build finds the objects of the main one.
find_program(TOMOPREP_CCACHE ccache)
foreach(language CXX CUDA)
  if(TOMOPREP_CCACHE AND NOT CMAKE_${language}_COMPILER_LAUNCHER)
    set(CMAKE_${language}_COMPILER_LAUNCHER
        ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} ${TOMOPREP_CCACHE})
  endif()
endforeach()

add_library(tomoprep_options INTERFACE)
target_include_directories(tomoprep_options INTERFACE ${PROJECT_SOURCE_DIR}
                           ${PROJECT_SOURCE_DIR}/include)
target_compile_options(tomoprep_options INTERFACE
                       "$<$<COMPILE_LANGUAGE:CXX>:${cxx_options}>"
                       "$<$<COMPILE_LANGUAGE:CUDA>:${cuda_options}>")
