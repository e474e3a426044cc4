find_package(Catch2 REQUIRED)
include(Catch)

add_subdirectory(fuzz)

if(TOMOPREP_SANITIZE)
  # The formulas share no code with the product, and would take most of the time.
  file(GLOB formulas reference/*.cpp)
  set_property(SOURCE ${formulas} PROPERTY COMPILE_OPTIONS -O2 -fno-sanitize=all)
  # This is Catch2, which like the other libraries goes unchecked.
  set_property(SOURCE support/main.cpp PROPERTY COMPILE_OPTIONS -fno-sanitize=all)
  set(left_out "~[large]~[cuda]")
else()
  # Optimising the cases takes longer than running them.
  file(GLOB cases app/*.cpp base/*.cpp bindings/*.cpp data/*.cpp io/*.cpp kernels/*.cpp
       pipeline/*.cpp runs/*.cpp stages/*.cpp cuda/*.cpp support/main.cpp)
  set_property(SOURCE ${cases} PROPERTY COMPILE_OPTIONS -O0)
endif()
# The first is all of Catch2, and the second replaces operator new.
set_property(SOURCE support/main.cpp support/usage.cpp PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)

add_executable(tomoprep_tests)
tomoprep_sources(tomoprep_tests pipeline/*.cpp bindings/*.cpp kernels/*.cpp runs/*.cpp)
if(TOMOPREP_SANITIZE STREQUAL thread)
  tomoprep_sources(tomoprep_tests app/batch_test.cpp app/run_test.cpp)
else()
  tomoprep_sources(tomoprep_tests app/*.cpp io/*.cpp)
  tomoprep_sources(tomoprep_tests stages/*.cpp base/*.cpp data/*.cpp)
  tomoprep_sources(tomoprep_tests validation/*.cpp analysis/*.cpp properties/*.cpp)
endif()
# These come last, so that the linker keeps the instrumented copy of an inline function.
tomoprep_sources(tomoprep_tests support/*.cpp reference/*.cpp)
target_link_libraries(tomoprep_tests PRIVATE tomoprep_c tomoprep_runs
                      Catch2::Catch2 TIFF::TIFF HDF5::HDF5 PNG::PNG ZLIB::ZLIB tomoprep_dcmtk)
target_compile_definitions(tomoprep_tests PRIVATE TOMOPREP_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
add_dependencies(tomoprep_tests tomoprep example_detector example_detector_c)
if(CMAKE_CUDA_COMPILER)
  tomoprep_sources(tomoprep_tests cuda/*.cpp)
  target_link_libraries(tomoprep_tests PRIVATE CUDA::cudart_static)
  add_dependencies(tomoprep_tests example_device_consumer example_custom_stage)
endif()

if(TOMOPREP_SANITIZE)
  # Most cases take less time than a sanitized process takes to start, so a file's cases share one.
  # The properties' cases run as "some random lists", below.
  get_target_property(names tomoprep_tests TOMOPREP_FILES)
  list(FILTER names EXCLUDE REGEX "/(support|reference|properties)/[^/]*$")
  list(TRANSFORM names REPLACE "^.*/(.*)\\.cpp$" "\\1")
  list(REMOVE_DUPLICATES names)
  foreach(name ${names})
    add_test(NAME ${name} COMMAND tomoprep_tests --filenames-as-tags "[#${name}]${left_out}")
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600)
  endforeach()
else()
  catch_discover_tests(tomoprep_tests TEST_SPEC "~[alone]" PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600)
endif()
if(TOMOPREP_SANITIZE STREQUAL thread)
  return()
endif()
if(CMAKE_CUDA_COMPILER)
  # They measure what all processes on a GPU share.
  catch_discover_tests(tomoprep_tests TEST_SPEC "[alone]"
                       PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600 RUN_SERIAL ON)
endif()

# COST starts the longest tests first, so that none runs alone at the end.
function(tomoprep_pytest name folder)
  add_test(NAME ${name} COMMAND ${Python_EXECUTABLE} -m pytest -rs -p no:cacheprovider ${folder})
  set_tests_properties(${name} PROPERTIES TIMEOUT 600 COST 100 ENVIRONMENT_MODIFICATION
                       "PYTHONPATH=set:${PROJECT_BINARY_DIR}/python;PATH=path_list_prepend:${PROJECT_BINARY_DIR}/bin")
endfunction()

if(TOMOPREP_PYTHON)
  find_package(Python REQUIRED COMPONENTS Interpreter)
  tomoprep_pytest("the Python package" ${CMAKE_CURRENT_SOURCE_DIR}/python)
  add_test(NAME "the stage reference is up to date" COMMAND ${Python_EXECUTABLE}
           ${PROJECT_SOURCE_DIR}/scripts/stage_reference.py $<TARGET_FILE:tomoprep> --check)
endif()

# The CPU kernels are compiled once for each width of vector, so each gets its turn. The cases above
# have the processor's widest.
set(narrower baseline)
file(STRINGS /proc/cpuinfo has_avx512 REGEX avx512vl LIMIT_COUNT 1)
if(has_avx512 AND NOT TOMOPREP_SANITIZE)
  list(APPEND narrower avx2)
endif()
foreach(simd ${narrower})
  add_test(NAME "the stages with ${simd} instructions" COMMAND tomoprep_tests "[stage][cpu]${left_out}")
  set_tests_properties("the stages with ${simd} instructions" PROPERTIES
                       ENVIRONMENT TOMOPREP_SIMD=${simd} COST 100)
endforeach()

if(TOMOPREP_SANITIZE)
  add_test(NAME "some random lists" COMMAND tomoprep_tests "[property][cpu]")
  set_tests_properties("some random lists" PROPERTIES ENVIRONMENT TOMOPREP_TEST_SEEDS=22 COST 100)
endif()

# These need a launcher, a scheduler or a disk of their own, and are skipped where there is none.
set(scripts full_disk)
if(NOT TOMOPREP_SANITIZE)
  list(APPEND scripts mpirun slurm)
endif()
foreach(script ${scripts})
  add_test(NAME "system: ${script}"
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/system/${script}.sh $<TARGET_FILE:tomoprep>)
  set_tests_properties("system: ${script}" PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600 COST 50)
endforeach()

if(CMAKE_CUDA_COMPILER)
  add_test(NAME "system: old_driver"
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/system/old_driver.sh $<TARGET_FILE:tomoprep>)
endif()

add_subdirectory(compatibility)
add_subdirectory(guest)

# Other people's programs judge what tomoprep writes for them.
foreach(judge dciodvfy rtk)
  add_test(NAME "${judge} accepts our files"
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/peers/${judge}.sh $<TARGET_FILE:tomoprep>)
  set_tests_properties("${judge} accepts our files" PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 1200)
endforeach()
