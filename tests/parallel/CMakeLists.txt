if(NOT CKPT_MPIS STREQUAL "openmpi;mpich")
  message(FATAL_ERROR "The tests need both Open MPI and MPICH; ./run test installs them.")
endif()

ckpt_mpi_program(ring SOURCES ring.c LIBRARIES ckpt::ckpt)
foreach(name ranks launchers hosts handovers)
  ckpt_test(${name} SOURCES cluster.c LIBRARIES ckpt_harness)
endforeach()
