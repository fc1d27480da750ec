# Only examples, tests and benchmarks use MPI. CKPT_MPIS lists the ones found, of openmpi and mpich;
# PkgConfig::openmpi and PkgConfig::mpich link them.
set(CKPT_MPIS)
if(CKPT_EXAMPLES OR CKPT_TESTS OR CKPT_BENCH)
  pkg_check_modules(openmpi QUIET IMPORTED_TARGET ompi-c)
  pkg_check_modules(mpich QUIET IMPORTED_TARGET mpich)
  foreach(mpi openmpi mpich)
    if(${mpi}_FOUND)
      list(APPEND CKPT_MPIS ${mpi})
    endif()
  endforeach()
endif()

# ckpt_mpi_program(NAME SOURCES ... [LIBRARIES ...]) builds NAME-openmpi and NAME-mpich.
function(ckpt_mpi_program name)
  cmake_parse_arguments(PROGRAM "" "" "SOURCES;LIBRARIES" ${ARGN})
  foreach(mpi ${CKPT_MPIS})
    add_executable(${name}-${mpi} ${PROGRAM_SOURCES})
    target_link_libraries(${name}-${mpi} PRIVATE ${PROGRAM_LIBRARIES} PkgConfig::${mpi})
  endforeach()
endfunction()
