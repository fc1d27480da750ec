pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(POPT REQUIRED IMPORTED_TARGET popt)

add_library(ckpt_harness STATIC scratch.c process.c product.c random.c fault_control.c)
target_link_libraries(ckpt_harness PUBLIC PkgConfig::CMOCKA PkgConfig::JANSSON)
target_compile_definitions(ckpt_harness PUBLIC BUILD_DIR="${PROJECT_BINARY_DIR}"
                                               SOURCE_DIR="${PROJECT_SOURCE_DIR}")

add_executable(testjob testjob.c)
target_link_libraries(testjob PRIVATE ckpt::ckpt PkgConfig::POPT)

# It is also loaded into shells and launchers, which have no sanitizer runtime.
add_library(fault_shim MODULE fault_shim.c)
target_compile_options(fault_shim PRIVATE -fno-sanitize=all -U_FORTIFY_SOURCE)
target_link_options(fault_shim PRIVATE -fno-sanitize=all)
target_link_libraries(fault_shim PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(fault_shim PROPERTIES C_VISIBILITY_PRESET default)
add_dependencies(ckpt_harness fault_shim)

ckpt_test(harness LIBRARIES ckpt_harness)

add_library(visible_close OBJECT visible_close.c)
if(CKPT_SANITIZE MATCHES thread)
  target_sources(ckptd PRIVATE $<TARGET_OBJECTS:visible_close>)
endif()
