file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(ckpt_reader_objects OBJECT ${sources})

add_library(ckpt_reader_static STATIC $<TARGET_OBJECTS:ckpt_reader_objects>)
target_link_libraries(ckpt_reader_static PUBLIC ckpt_store m)

# The shared libckpt comes first, so that it supplies ckpt_error(). The hidden functions, which keep
# no state, come from the archives, and none of those is exported.
add_library(ckpt_reader SHARED $<TARGET_OBJECTS:ckpt_reader_objects>)
target_link_libraries(ckpt_reader PUBLIC ckpt PRIVATE ckpt_store m)
target_link_options(ckpt_reader PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(ckpt_reader PROPERTIES
  OUTPUT_NAME ckpt-reader EXPORT_NAME reader INSTALL_RPATH "$ORIGIN"
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
add_library(ckpt::reader ALIAS ckpt_reader)

install(TARGETS ckpt_reader EXPORT ckpt)
configure_file(ckpt-reader.pc.in ${PROJECT_BINARY_DIR}/package/ckpt-reader.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/package/ckpt-reader.pc
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
