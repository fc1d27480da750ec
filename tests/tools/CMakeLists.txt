add_executable(sample sample.c)
target_link_libraries(sample PRIVATE ckpt::ckpt m)

ckpt_test(common LIBRARIES ckpt_harness ckpt_tools)
foreach(name commands restart signals selftest slurm)
  ckpt_test(${name} SOURCES ../parallel/cluster.c LIBRARIES ckpt_harness)
  add_dependencies(test_${name} sample)
endforeach()
