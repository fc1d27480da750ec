pkg_check_modules(STORE_LIBRARIES REQUIRED IMPORTED_TARGET sqlite3 libxxhash liblz4 libzstd)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(ckpt_store STATIC ${sources})
target_link_libraries(ckpt_store PUBLIC ckpt_static PkgConfig::STORE_LIBRARIES Threads::Threads)

# The kernels are plain loops that rely on the compiler's vectoriser, in every kind of build.
set_source_files_properties(codec/kernels.c PROPERTIES COMPILE_OPTIONS -O3)

# Only some builds of xxHash pick their vector code at run time. The hashes are the same.
include(CheckSymbolExists)
set(CMAKE_REQUIRED_LIBRARIES PkgConfig::STORE_LIBRARIES)
check_symbol_exists(XXH3_128bits_dispatch xxh_x86dispatch.h CKPT_XXHASH_DISPATCH)
if(CKPT_XXHASH_DISPATCH)
  set_source_files_properties(io/basics.c PROPERTIES COMPILE_DEFINITIONS CKPT_XXHASH_DISPATCH)
endif()
