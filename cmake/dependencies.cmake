# scripts/install-dependencies.sh installs all of these.

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(TBB REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Eigen3 3.4 REQUIRED CONFIG)
find_path(UTF8CPP_INCLUDE_DIR utf8.h PATH_SUFFIXES utf8cpp REQUIRED)
include_directories(SYSTEM ${UTF8CPP_INCLUDE_DIR})

if(TOMOPREP_FFT STREQUAL fftw)
  pkg_check_modules(fft REQUIRED fftw3f)
elseif(TOMOPREP_FFT STREQUAL kissfft)
  pkg_check_modules(fft REQUIRED kissfft-float)
else()
  message(FATAL_ERROR "TOMOPREP_FFT is '${TOMOPREP_FFT}'; it must be fftw or kissfft")
endif()

if(TOMOPREP_LIBRARY_ONLY)
  find_package(Boost REQUIRED CONFIG)
  return()
endif()

# The rest serve files, images and the command line.
find_package(fmt REQUIRED)
find_package(TIFF 4.5 REQUIRED)
find_package(PNG REQUIRED)
find_package(HDF5 REQUIRED COMPONENTS C)
find_package(ZLIB REQUIRED)
find_package(Boost REQUIRED CONFIG COMPONENTS program_options)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)
pkg_check_modules(lzf REQUIRED IMPORTED_TARGET liblzf)
pkg_check_modules(openjpeg REQUIRED IMPORTED_TARGET libopenjp2>=2.5)

# DCMTK's pkg-config file links every one of its libraries, and each costs time at every start.
find_path(DCMTK_INCLUDE_DIR dcmtk/dcmdata/dcfilefo.h REQUIRED)
add_library(tomoprep_dcmtk INTERFACE)
target_include_directories(tomoprep_dcmtk SYSTEM INTERFACE ${DCMTK_INCLUDE_DIR})
foreach(module dcmjpeg dcmjpls dcmdata oflog ofstd)
  find_library(DCMTK_${module} ${module} REQUIRED)
  target_link_libraries(tomoprep_dcmtk INTERFACE ${DCMTK_${module}})
endforeach()

# Debian has OpenCV's CMake package only in libopencv-dev, which brings in every module.
find_path(OpenCV_INCLUDE_DIR opencv2/imgproc.hpp PATH_SUFFIXES opencv4 REQUIRED)
find_library(OpenCV_CORE opencv_core REQUIRED)
find_library(OpenCV_IMGPROC opencv_imgproc REQUIRED)
add_library(tomoprep_opencv INTERFACE)
target_include_directories(tomoprep_opencv SYSTEM INTERFACE ${OpenCV_INCLUDE_DIR})
target_link_libraries(tomoprep_opencv INTERFACE ${OpenCV_IMGPROC} ${OpenCV_CORE})
