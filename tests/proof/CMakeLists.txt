add_executable(menagerie menagerie.c)
target_link_libraries(menagerie PRIVATE ckpt::ckpt)

# It is also loaded into shells, which have no sanitizer runtime.
add_library(heap_shim MODULE heap_shim.c)
target_compile_options(heap_shim PRIVATE -fno-sanitize=all -fno-builtin)
target_link_options(heap_shim PRIVATE -fno-sanitize=all)
target_link_libraries(heap_shim PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(heap_shim PROPERTIES C_VISIBILITY_PRESET default)

add_library(proof_steps STATIC proof.c heap.c rogue.c ../e2e/e2e.c ../parallel/cluster.c)
target_link_libraries(proof_steps PUBLIC ckpt_harness ckpt_store)
target_compile_definitions(proof_steps PRIVATE HEAP_SHIM="$<TARGET_FILE:heap_shim>")
add_dependencies(proof_steps heap_shim menagerie)

foreach(name crashes allocations rogues limits load threads forks typing old_stores)
  ckpt_test(${name} LIBRARIES proof_steps)
endforeach()
target_compile_definitions(test_limits PRIVATE SANITIZERS="${CKPT_SANITIZE}")
target_link_options(test_old_stores PRIVATE LINKER:--wrap=store_decode)

# Only root can become another user.
execute_process(COMMAND id -u OUTPUT_VARIABLE user OUTPUT_STRIP_TRAILING_WHITESPACE)
if(user EQUAL 0)
  ckpt_test(users LIBRARIES proof_steps)
endif()

pkg_check_modules(POPT REQUIRED IMPORTED_TARGET popt)
file(GLOB daemon_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/ckptd/*.c)
function(ckpt_another_daemon target)
  add_executable(${target} ${daemon_sources} ${ARGN})
  target_link_libraries(${target} PRIVATE ckptd_core PkgConfig::POPT)
endfunction()

ckpt_another_daemon(ckptd-thorough thorough.c)
target_link_options(ckptd-thorough PRIVATE LINKER:--wrap=store_packs_spend_slack)

# A sanitized ckptd holds ASan's allocator within itself, where heap_shim cannot come before it.
set(watched ckptd)
if(CKPT_SANITIZE)
  set(watched ckptd-watched)
  ckpt_another_daemon(${watched})
  set_target_properties(${watched} PROPERTIES OUTPUT_NAME ckptd
                                              RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endif()
target_compile_definitions(proof_steps PRIVATE WATCHED_DAEMON="$<TARGET_FILE:${watched}>")
add_dependencies(proof_steps ${watched})
