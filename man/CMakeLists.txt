# No page is written by hand: see ./generate.
set(commands ckptd ckpt_cli ckpt-request ckpt-restart)
file(GLOB sources CONFIGURE_DEPENDS * ../include/*.h ../docs/settings.md)
add_custom_command(OUTPUT generated
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/generate $<TARGET_FILE_DIR:ckptd> ${PROJECT_VERSION}
  COMMAND ${CMAKE_COMMAND} -E touch generated
  DEPENDS ${commands} ${sources} COMMENT "Generating the man pages" VERBATIM)
add_custom_target(ckpt_man ALL DEPENDS generated)

foreach(section 1 3 7)
  install(DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/man${section} TYPE MAN)
endforeach()
