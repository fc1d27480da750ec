pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

# ckpt_test(NAME [SOURCES ...] [LIBRARIES ...]) builds test_NAME.c in the current folder.
function(ckpt_test name)
  cmake_parse_arguments(TEST "" "" "SOURCES;LIBRARIES" ${ARGN})
  add_executable(test_${name} test_${name}.c ${TEST_SOURCES})
  target_link_libraries(test_${name} PRIVATE ${TEST_LIBRARIES} ckpt_static PkgConfig::CMOCKA m)
  add_test(NAME ${name} COMMAND test_${name})
endfunction()

ckpt_add_subfolders()
