if(NOT CKPT_FORTRAN OR NOT CKPT_PYTHON)
  message(FATAL_ERROR "The benchmarks need gfortran and Python; ./run bench installs them.")
endif()
find_program(CKPT_BENCH_PYTHON python3 HINTS /usr/bin DOC "A Python that has NumPy")

add_executable(bench-bindings main.c)
target_link_libraries(bench-bindings PRIVATE bench_common)
target_compile_definitions(bench-bindings PRIVATE PYTHON="${CKPT_BENCH_PYTHON}"
  BUILD_DIR="${PROJECT_BINARY_DIR}" SCRIPT="${CMAKE_CURRENT_SOURCE_DIR}/side.py")

add_executable(bench-side-c side.c)
target_link_libraries(bench-side-c PRIVATE bench_common)
add_executable(bench-side-fortran side.f90)
target_link_libraries(bench-side-fortran PRIVATE ckpt::fortran)
add_dependencies(bench-bindings bench-side-c bench-side-fortran)
