pkg_check_modules(CKPTD_NEEDS REQUIRED IMPORTED_TARGET libuv libsodium jansson)
pkg_check_modules(POPT REQUIRED IMPORTED_TARGET popt)

file(GLOB sources CONFIGURE_DEPENDS */*.c)
add_library(ckptd_core STATIC ${sources})
target_link_libraries(ckptd_core PUBLIC ckpt_store ckpt_static PkgConfig::CKPTD_NEEDS m)

add_executable(ckptd main.c instance.c front.c)
target_link_libraries(ckptd PRIVATE ckptd_core PkgConfig::POPT)
install(TARGETS ckptd)
