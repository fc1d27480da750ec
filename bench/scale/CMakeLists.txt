# Its ranks speak the protocol themselves, so it needs the library's hidden functions.
add_executable(bench-scale main.c ranks.c ../common/bench.c)
target_link_libraries(bench-scale PRIVATE ckpt_static PkgConfig::POPT m)
