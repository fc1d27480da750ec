add_executable(heat heat.c plate.c)
target_link_libraries(heat PRIVATE ckpt::ckpt)

ckpt_mpi_program(heat SOURCES heat_mpi.c plate.c LIBRARIES ckpt::ckpt)
