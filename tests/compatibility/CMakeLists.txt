# Each folder holds what users could have written against one release, or stored with it.

file(GLOB headers CONFIGURE_DEPENDS */include)
foreach(header IN LISTS headers)
  cmake_path(GET header PARENT_PATH folder)
  cmake_path(GET folder FILENAME release)
  # The first is compiled as it was then, and so stands for a binary that is not rebuilt.
  add_executable(${release}_binary ${folder}/program.c)
  target_include_directories(${release}_binary BEFORE PRIVATE ${header})
  add_executable(${release}_c ${folder}/program.c)
  add_executable(${release}_cpp ${folder}/program.cpp)
  foreach(kind binary c cpp)
    target_link_libraries(${release}_${kind} PRIVATE tomoprep::core m)
    set_target_properties(${release}_${kind} PROPERTIES
                          RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    add_test(NAME "compatibility: ${release} ${kind} program" COMMAND ${release}_${kind})
  endforeach()
endforeach()

if(TOMOPREP_PYTHON)
  tomoprep_pytest("compatibility: files and names" ${CMAKE_CURRENT_SOURCE_DIR})
endif()
