find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE installed
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
# pip puts nanobind in a new folder for each build, and ccache would not know its sources there.
file(COPY ${installed}/../ DESTINATION nanobind)
set(nanobind_DIR ${CMAKE_CURRENT_BINARY_DIR}/nanobind/cmake)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(tomoprep_python NB_SUPPRESS_WARNINGS)
tomoprep_sources(tomoprep_python *.cpp)
target_link_libraries(tomoprep_python PRIVATE tomoprep_runs)
# Its own CUDA runtime must not meet that of CuPy or PyTorch.
target_link_options(tomoprep_python PRIVATE LINKER:--exclude-libs,ALL)

# python/ in the build folder is the whole package, for PYTHONPATH.
set(package ${PROJECT_BINARY_DIR}/python/tomoprep)
set_target_properties(tomoprep_python PROPERTIES OUTPUT_NAME _native
                      LIBRARY_OUTPUT_DIRECTORY ${package})
file(GLOB modules CONFIGURE_DEPENDS tomoprep/*.py tomoprep/*.pyi tomoprep/py.typed)
file(MAKE_DIRECTORY ${package})
foreach(module ${modules})
  configure_file(${module} ${package}/ COPYONLY)
endforeach()

file(GLOB terms ${installed}/../../nanobind-*.dist-info/licenses/LICENSE)
tomoprep_notice(nanobind "${terms}")

if(SKBUILD)
  install(DIRECTORY ${notices} DESTINATION tomoprep COMPONENT python)
  install(TARGETS tomoprep_python DESTINATION tomoprep COMPONENT python)
  install(TARGETS tomoprep DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT python)
endif()
