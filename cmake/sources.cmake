# Adds whole folders of sources to a target.

# tomoprep_sources(TARGET PATTERN...)
#
# Most of a file's compile time goes to the headers and templates that its neighbours use too, so the
# C++ files of one call are compiled as one unit. Names in their unnamed namespaces must therefore
# differ. Files with other COMPILE_OPTIONS form a unit of their own, and one with
# SKIP_UNITY_BUILD_INCLUSION stays alone. Set both properties before the call.
function(tomoprep_sources target first_pattern)
  file(GLOB sources CONFIGURE_DEPENDS ${first_pattern} ${ARGN})
  cmake_path(ABSOLUTE_PATH first_pattern)
  cmake_path(REMOVE_EXTENSION first_pattern)
  file(RELATIVE_PATH name ${PROJECT_SOURCE_DIR} ${first_pattern})
  string(REPLACE "/*" "" name ${name})
  set(units "")
  foreach(source IN LISTS sources)
    get_source_file_property(stays_alone ${source} SKIP_UNITY_BUILD_INCLUSION)
    if(stays_alone OR NOT TOMOPREP_UNITY OR NOT source MATCHES "\\.cpp$")
      target_sources(${target} PRIVATE ${source})
      continue()
    endif()
    get_property(options SOURCE ${source} PROPERTY COMPILE_OPTIONS)
    string(MAKE_C_IDENTIFIER "${name}${options}" unit)
    list(APPEND units ${unit})
    file(RELATIVE_PATH header ${PROJECT_SOURCE_DIR} ${source})
    string(APPEND text_${unit} "#include \"${header}\"\n")
    set(options_${unit} ${options})
  endforeach()

  list(REMOVE_DUPLICATES units)
  foreach(unit IN LISTS units)
    set(file ${CMAKE_CURRENT_BINARY_DIR}/units/${unit}.cpp)
    file(CONFIGURE OUTPUT ${file} CONTENT "${text_${unit}}")
    set_property(SOURCE ${file} PROPERTY COMPILE_OPTIONS ${options_${unit}})
    target_sources(${target} PRIVATE ${file})
  endforeach()
endfunction()
