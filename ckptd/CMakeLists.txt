pkg_check_modules(CKPTD_NEEDS REQUIRED IMPORTED_TARGET libuv libsodium jansson)
pkg_check_modules(POPT REQUIRED IMPORTED_TARGET popt)

# On its own, so that ckpt-restart can check settings without the daemon's libraries.
file(GLOB rules CONFIGURE_DEPENDS rules/*.c)
add_library(ckptd_rules STATIC ${rules})
target_link_libraries(ckptd_rules PUBLIC ckpt_store ckpt_static m)

file(GLOB sources CONFIGURE_DEPENDS */*.c)
list(REMOVE_ITEM sources ${rules})
add_library(ckptd_core STATIC ${sources})
target_link_libraries(ckptd_core PUBLIC ckptd_rules PkgConfig::CKPTD_NEEDS)

add_executable(ckptd main.c instance.c front.c)
target_link_libraries(ckptd PRIVATE ckptd_core PkgConfig::POPT)
install(TARGETS ckptd)
