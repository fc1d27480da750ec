add_executable(placement placement.c)
target_link_libraries(placement PRIVATE ckpt_static)

ckpt_test(units LIBRARIES ckpt_harness)
ckpt_test(settings SOURCES ../parallel/cluster.c LIBRARIES ckpt_harness)
add_dependencies(test_settings placement)
