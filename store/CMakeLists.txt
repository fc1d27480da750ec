pkg_check_modules(STORE_LIBRARIES REQUIRED IMPORTED_TARGET sqlite3 libxxhash liblz4 libzstd)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(ckpt_store STATIC ${sources})
target_link_libraries(ckpt_store PUBLIC ckpt_static PkgConfig::STORE_LIBRARIES Threads::Threads)

# The kernels are plain loops that rely on the compiler's vectoriser, in every kind of build.
set_source_files_properties(codec/kernels.c PROPERTIES COMPILE_OPTIONS -O3)
