find_package(Catch2 REQUIRED)
include(Catch)

add_executable(tomoprep_tests)
tomoprep_sources(tomoprep_tests */*.cpp)
target_link_libraries(tomoprep_tests PRIVATE tomoprep_io tomoprep_tools
                      Catch2::Catch2 TIFF::TIFF HDF5::HDF5 PNG::PNG ZLIB::ZLIB tomoprep_dcmtk)
target_compile_definitions(tomoprep_tests PRIVATE TOMOPREP_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
add_dependencies(tomoprep_tests tomoprep)

catch_discover_tests(tomoprep_tests PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600)

# The CPU kernels are compiled once for each width of vector, so each gets its turn.
foreach(simd baseline avx2)
  add_test(NAME "the stages with ${simd} instructions" COMMAND tomoprep_tests "[stage][cpu]")
  set_tests_properties("the stages with ${simd} instructions" PROPERTIES
                       ENVIRONMENT TOMOPREP_SIMD=${simd})
endforeach()

# These need a launcher, a scheduler or a disk of their own, and are skipped where there is none.
foreach(script full_disk mpirun slurm)
  add_test(NAME "system: ${script}"
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/system/${script}.sh $<TARGET_FILE:tomoprep>)
  set_tests_properties("system: ${script}" PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600)
endforeach()

# Other people's programs judge what tomoprep writes for them.
foreach(judge dciodvfy rtk)
  add_test(NAME "${judge} accepts our files"
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/peers/${judge}.sh $<TARGET_FILE:tomoprep>)
  set_tests_properties("${judge} accepts our files" PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 1200)
endforeach()
