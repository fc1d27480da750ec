pkg_check_modules(POPT REQUIRED IMPORTED_TARGET popt)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)

# Benchmarks use the shared library, as programs do.
add_library(bench_common STATIC common/bench.c common/data.c common/sides.c common/measure.c
                                common/memory.c)
target_link_libraries(bench_common PUBLIC ckpt::ckpt PkgConfig::POPT PkgConfig::JANSSON Threads::Threads m)
target_compile_definitions(bench_common PUBLIC BIN_DIR="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
add_dependencies(bench_common ckpt_cli ckptd)

ckpt_add_subfolders()
