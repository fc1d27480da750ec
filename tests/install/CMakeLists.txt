ckpt_test(install LIBRARIES ckpt_harness)

# A program that links a sanitized library has to be built with the same sanitizers.
if(CKPT_SANITIZE)
  set(flags -fsanitize=${CKPT_SANITIZE})
endif()
target_compile_definitions(test_install PRIVATE COMPILER="${CMAKE_C_COMPILER}" FLAGS="${flags}"
                                                LIBDIR="${CMAKE_INSTALL_LIBDIR}")
