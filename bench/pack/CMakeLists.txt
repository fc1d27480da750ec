ckpt_mpi_program(bench-pack SOURCES pack.c shapes.c LIBRARIES bench_common)
