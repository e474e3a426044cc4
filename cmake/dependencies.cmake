# scripts/install-dependencies.sh installs all of these.

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(TBB REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(fmt REQUIRED)
find_package(TIFF 4.5 REQUIRED)
find_package(PNG REQUIRED)
find_package(HDF5 REQUIRED COMPONENTS C)
find_package(Boost REQUIRED CONFIG COMPONENTS program_options)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)

if(TOMOPREP_FFT STREQUAL fftw)
  pkg_check_modules(fft REQUIRED IMPORTED_TARGET fftw3f)
elseif(TOMOPREP_FFT STREQUAL kissfft)
  pkg_check_modules(fft REQUIRED IMPORTED_TARGET kissfft-float)
else()
  message(FATAL_ERROR "TOMOPREP_FFT is '${TOMOPREP_FFT}'; it must be fftw or kissfft")
endif()

# Debian has OpenCV's CMake package only in libopencv-dev, which brings in every module.
find_path(OpenCV_INCLUDE_DIR opencv2/imgproc.hpp PATH_SUFFIXES opencv4 REQUIRED)
find_library(OpenCV_CORE opencv_core REQUIRED)
find_library(OpenCV_IMGPROC opencv_imgproc REQUIRED)
add_library(tomoprep_opencv INTERFACE)
target_include_directories(tomoprep_opencv SYSTEM INTERFACE ${OpenCV_INCLUDE_DIR})
target_link_libraries(tomoprep_opencv INTERFACE ${OpenCV_IMGPROC} ${OpenCV_CORE})
