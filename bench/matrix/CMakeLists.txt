pkg_check_modules(BLOSC REQUIRED IMPORTED_TARGET blosc)
pkg_check_modules(LAMMPS REQUIRED IMPORTED_TARGET liblammps)

add_library(bench_slow_disk SHARED slow_disk.c)
set_target_properties(bench_slow_disk PROPERTIES C_VISIBILITY_PRESET default)

add_executable(bench-matrix-melt melt.c)
target_link_libraries(bench-matrix-melt PRIVATE bench_common PkgConfig::LAMMPS)

add_executable(bench-matrix-job job.c)
target_link_libraries(bench-matrix-job PRIVATE bench_common)

add_executable(bench-matrix main.c states.c kinds.c atoms.c places.c computing.c commands.c peers.c
                            bare.c)
target_link_libraries(bench-matrix PRIVATE bench_common bench_slow_disk PkgConfig::BLOSC)
target_compile_definitions(bench-matrix PRIVATE SLOW_DISK="$<TARGET_FILE:bench_slow_disk>"
                                                MPIRUN="${PROJECT_SOURCE_DIR}/bench/parallel/mpirun")
add_dependencies(bench-matrix bench-matrix-melt bench-matrix-job bench-parallel-openmpi
                 ckpt-request ckpt-restart)

# Debian has no ADIOS2. ADIOS2_ROOT may name a prefix that holds a build without MPI.
find_library(ADIOS2_LIBRARY adios2_c HINTS ENV ADIOS2_ROOT PATH_SUFFIXES lib)
find_path(ADIOS2_INCLUDE adios2_c.h HINTS ENV ADIOS2_ROOT PATH_SUFFIXES include)
if(ADIOS2_LIBRARY AND ADIOS2_INCLUDE)
  target_sources(bench-matrix PRIVATE adios2.c)
  set_source_files_properties(adios2.c PROPERTIES COMPILE_OPTIONS "-idirafter;${ADIOS2_INCLUDE}")
  target_link_libraries(bench-matrix PRIVATE ${ADIOS2_LIBRARY})
  target_compile_definitions(bench-matrix PRIVATE WITH_ADIOS2)
endif()
