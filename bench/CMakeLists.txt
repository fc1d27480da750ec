pkg_check_modules(POPT REQUIRED IMPORTED_TARGET popt)

# Benchmarks use the shared library, as programs do.
add_library(bench_common STATIC common/bench.c common/data.c common/sides.c)
target_link_libraries(bench_common PUBLIC ckpt::ckpt PkgConfig::POPT m)

ckpt_add_subfolders()
