add_library(data_models STATIC model.c samples.c)
target_link_libraries(data_models PUBLIC ckpt_harness ckpt_static)

foreach(name values buffers derived random_types printing damaged_buffers stream)
  ckpt_test(${name} LIBRARIES data_models)
endforeach()

ckpt_mpi_program(test_mpi_types SOURCES test_mpi_types.c LIBRARIES data_models)
foreach(mpi ${CKPT_MPIS})
  add_test(NAME types_against_${mpi} COMMAND test_mpi_types-${mpi})
endforeach()
