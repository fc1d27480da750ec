add_executable(specimen specimen.c)
target_link_libraries(specimen PRIVATE ckpt m)

# Against the shared libraries, as a program that post-processes is.
ckpt_test(reader SOURCES samples.c LIBRARIES ckpt_reader ckpt_harness)
ckpt_test(inspect SOURCES samples.c LIBRARIES ckpt_harness)
ckpt_test(export SOURCES samples.c LIBRARIES ckpt_harness)
ckpt_test(batches SOURCES samples.c LIBRARIES ckpt_reader_static ckpt_harness)
ckpt_test(numerals LIBRARIES ckpt_print ckpt_harness)
foreach(name reader batches inspect export)
  add_dependencies(test_${name} specimen)
endforeach()

if(CKPT_SANITIZE)
  set(flags -fsanitize=${CKPT_SANITIZE})
endif()
target_compile_definitions(test_reader PRIVATE COMPILER="${CMAKE_C_COMPILER}" FLAGS="${flags}"
                                               LIBDIR="${CMAKE_INSTALL_LIBDIR}")
