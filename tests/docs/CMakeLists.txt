# For the tests that build programs as a user would. One that links a sanitized library has to be
# built with the same sanitizers.
add_library(ckpt_listings STATIC listings.c)
if(CKPT_SANITIZE)
  set(flags -fsanitize=${CKPT_SANITIZE})
endif()
target_link_libraries(ckpt_listings PUBLIC ckpt_harness)
target_compile_definitions(ckpt_listings PUBLIC COMPILER="${CMAKE_C_COMPILER}" FLAGS="${flags}"
                                                LIBDIR="${CMAKE_INSTALL_LIBDIR}")

ckpt_test(docs LIBRARIES ckpt_listings)
add_test(NAME links COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/links)

add_executable(docs-snapshots snapshots.c)
target_link_libraries(docs-snapshots PRIVATE ckpt::ckpt m)
