find_program(CKPT_TEST_PYTHON python3 HINTS /usr/bin DOC "A Python that has NumPy and setuptools")
if(NOT TARGET plate-mpi OR NOT CMAKE_CXX_COMPILER OR NOT CKPT_PYTHON OR NOT CKPT_TEST_PYTHON)
  message(FATAL_ERROR "The tests need gfortran, g++, Python and MPI; ./run test installs them.")
endif()

if(CKPT_SANITIZE)
  set(flags -fsanitize=${CKPT_SANITIZE})
endif()
if(CKPT_SANITIZE MATCHES "address|thread")
  string(SUBSTRING ${CMAKE_MATCH_0} 0 1 letter)
  execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=lib${letter}san.so
                  OUTPUT_VARIABLE runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
endif()
configure_file(test-python.in ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/test-python @ONLY)

foreach(program checks exchange)
  add_executable(${program}-fortran ${program}.f90)
  target_link_libraries(${program}-fortran PRIVATE ckpt::fortran)
  add_executable(${program}-cpp ${program}.cpp)
  target_link_libraries(${program}-cpp PRIVATE ckpt::ckpt)
endforeach()
target_link_libraries(checks-cpp PRIVATE ckpt_harness)
add_test(NAME cpp COMMAND checks-cpp)

foreach(name languages listings pip)
  ckpt_test(${name} LIBRARIES ckpt_harness)
  target_compile_definitions(test_${name} PRIVATE
    FC="${CMAKE_Fortran_COMPILER}" CXX="${CMAKE_CXX_COMPILER}" FLAGS="${flags}"
    PYTHON="${CKPT_TEST_PYTHON}" LIBDIR="${CMAKE_INSTALL_LIBDIR}")
endforeach()
