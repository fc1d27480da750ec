add_executable(bench-browse browse.c)
target_link_libraries(bench-browse PRIVATE bench_common)
target_compile_definitions(bench-browse PRIVATE CKPT_COMMAND="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/ckpt")
add_dependencies(bench-browse ckpt_cli ckptd)
