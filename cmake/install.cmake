# Installs libckpt, with a pkg-config file and a CMake package that hold no absolute path, so that
# the prefix can be moved.
include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/ckpt)

install(TARGETS ckpt ckpt_static EXPORT ckpt)
install(DIRECTORY include/ TYPE INCLUDE)
install(FILES LICENSE CHANGELOG.md TYPE DOC)

install(EXPORT ckpt NAMESPACE ckpt:: FILE ckpt-targets.cmake DESTINATION ${package_dir})
configure_package_config_file(cmake/ckpt-config.cmake.in package/ckpt-config.cmake
                              INSTALL_DESTINATION ${package_dir} PATH_VARS CMAKE_INSTALL_BINDIR)
write_basic_package_version_file(package/ckpt-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/package/ckpt-config.cmake
              ${PROJECT_BINARY_DIR}/package/ckpt-config-version.cmake DESTINATION ${package_dir})

configure_file(cmake/ckpt.pc.in package/ckpt.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/package/ckpt.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
