# The shared library inside programs that are not built around it.

foreach(name qt.cpp unload.c fork.c)
  cmake_path(GET name STEM stem)
  add_executable(guest_${stem} ${name})
  target_compile_options(guest_${stem} PRIVATE -Wall -Wextra -pedantic -Werror)
  target_include_directories(guest_${stem} PRIVATE ${PROJECT_SOURCE_DIR}/include)
  add_test(NAME "guest: ${stem}" COMMAND guest_${stem} $<TARGET_FILE:tomoprep_core>)
  set_tests_properties("guest: ${stem}" PROPERTIES TIMEOUT 120)
  set_target_properties(guest_${stem} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endforeach()
target_link_libraries(guest_qt PRIVATE tomoprep::core)
target_link_libraries(guest_fork PRIVATE tomoprep::core)
add_dependencies(guest_unload tomoprep_core)

if(TARGET example_genicam)
  add_test(NAME "the GenICam example crosses the wrap of its ids" COMMAND example_genicam)
endif()
