pkg_check_modules(HDF5 REQUIRED IMPORTED_TARGET hdf5)

add_executable(bench-save main.c saving.c stepping.c hdf5.c)
target_link_libraries(bench-save PRIVATE bench_common PkgConfig::HDF5)
