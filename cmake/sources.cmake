# Adds whole folders of sources to a target.

# tomoprep_sources(TARGET PATTERN...)
#
# Most of a file's compile time goes to the headers and templates that its neighbours use too, so the
# files of one call are compiled as one unit for each language. With TOMOPREP_UNITY=WHOLE all of a
# target's calls are joined, and a blank line parts them for scripts/tidy.py. Names in the files'
# unnamed namespaces must therefore differ within a target. Files with other COMPILE_OPTIONS form a
# unit of their own, and one with SKIP_UNITY_BUILD_INCLUSION stays alone. Set both properties before
# the call. The target's property TOMOPREP_FILES lists the files.
function(tomoprep_sources target first_pattern)
  file(GLOB sources CONFIGURE_DEPENDS ${first_pattern} ${ARGN})
  set_property(TARGET ${target} APPEND PROPERTY TOMOPREP_FILES ${sources})
  cmake_path(ABSOLUTE_PATH first_pattern)
  cmake_path(REMOVE_EXTENSION first_pattern)
  file(RELATIVE_PATH name ${PROJECT_SOURCE_DIR} ${first_pattern})
  string(REPLACE "/*" "" name ${name})
  if(TOMOPREP_UNITY STREQUAL WHOLE)
    set(name ${target})
  endif()
  set(texts "")
  foreach(source IN LISTS sources)
    get_source_file_property(stays_alone ${source} SKIP_UNITY_BUILD_INCLUSION)
    if(stays_alone OR NOT TOMOPREP_UNITY)
      target_sources(${target} PRIVATE ${source})
      continue()
    endif()
    get_property(options SOURCE ${source} PROPERTY COMPILE_OPTIONS)
    string(MAKE_C_IDENTIFIER "${name}${options}" unit)
    cmake_path(GET source EXTENSION extension)
    set(file ${CMAKE_CURRENT_BINARY_DIR}/units/${unit}${extension})
    string(MAKE_C_IDENTIFIER "UNIT_${unit}${extension}" text)
    get_property(is_begun TARGET ${target} PROPERTY ${text} SET)
    if(NOT is_begun)
      file(GENERATE OUTPUT ${file} CONTENT "$<TARGET_PROPERTY:${target},${text}>")
      set_property(SOURCE ${file} PROPERTY COMPILE_OPTIONS ${options})
      target_sources(${target} PRIVATE ${file})
    endif()
    file(RELATIVE_PATH header ${PROJECT_SOURCE_DIR} ${source})
    set_property(TARGET ${target} APPEND_STRING PROPERTY ${text} "#include \"${header}\"\n")
    list(APPEND texts ${text})
  endforeach()
  list(REMOVE_DUPLICATES texts)
  foreach(text IN LISTS texts)
    set_property(TARGET ${target} APPEND_STRING PROPERTY ${text} "\n")
  endforeach()
endfunction()
