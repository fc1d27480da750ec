pkg_check_modules(HDF5 REQUIRED IMPORTED_TARGET hdf5)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)

add_executable(bench-save main.c saving.c restoring.c stepping.c memory.c hdf5.c)
target_link_libraries(bench-save PRIVATE bench_common PkgConfig::HDF5 PkgConfig::JANSSON Threads::Threads)
target_compile_definitions(bench-save PRIVATE CKPT_COMMAND="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/ckpt")
