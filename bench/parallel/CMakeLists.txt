ckpt_mpi_program(bench-parallel SOURCES parallel.c LIBRARIES bench_common)
