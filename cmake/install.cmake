# `cmake --install`, and the .deb that `cpack` makes of the same files.

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

if(TARGET tomoprep)
  install(TARGETS tomoprep)
endif()
install(TARGETS tomoprep_core EXPORT tomoprep INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/tomoprep TYPE INCLUDE)
install(FILES README.md CHANGELOG.md CONTRIBUTING.md TYPE DOC)
install(DIRECTORY ${notices} TYPE DOC)
install(DIRECTORY docs examples TYPE DOC PATTERN __pycache__ EXCLUDE PATTERN .* EXCLUDE)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/tomoprep)
install(EXPORT tomoprep NAMESPACE tomoprep:: FILE tomoprepConfig.cmake DESTINATION ${package_folder})
write_basic_package_version_file(tomoprepConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/tomoprepConfigVersion.cmake DESTINATION ${package_folder})

# Its paths are relative to itself, so that it holds for any prefix.
file(RELATIVE_PATH pc_includes ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/tomoprep.pc.in tomoprep.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/tomoprep.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The tomoprep project")
set(CPACK_PACKAGE_DESCRIPTION "The executable, the shared library, and its C and C++ headers.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
include(CPack)
