pkg_check_modules(SODIUM REQUIRED IMPORTED_TARGET libsodium)

file(GLOB assets CONFIGURE_DEPENDS page/*.html page/*.css page/*.js page/*.svg)
add_custom_command(OUTPUT assets.c
  COMMAND ${CMAKE_COMMAND} "-DASSETS=${assets}" -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
  DEPENDS ${assets} embed.cmake VERBATIM)

ckpt_command(ckpt-browse ckpt-browse .)
target_sources(ckpt-browse PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/assets.c)
target_link_libraries(ckpt-browse PRIVATE PkgConfig::SODIUM)
