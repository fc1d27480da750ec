find_program(CKPT_TEST_PYTHON python3 HINTS /usr/bin DOC "A Python that has NumPy and setuptools")
if(NOT TARGET plate-mpi OR NOT CMAKE_CXX_COMPILER OR NOT CKPT_PYTHON OR NOT CKPT_TEST_PYTHON)
  message(FATAL_ERROR "The tests need gfortran, g++, Python and MPI; ./run test installs them.")
endif()

if(CKPT_SANITIZE MATCHES address)
  execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=libasan.so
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

ckpt_test(languages LIBRARIES ckpt_harness)
ckpt_test(listings SOURCES ../package/installed.c LIBRARIES ckpt_listings)
ckpt_test(pip LIBRARIES ckpt_harness)
set_property(TARGET test_languages test_listings test_pip APPEND PROPERTY COMPILE_DEFINITIONS
  FC="${CMAKE_Fortran_COMPILER}" CXX="${CMAKE_CXX_COMPILER}" PYTHON="${CKPT_TEST_PYTHON}")
