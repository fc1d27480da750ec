foreach(name kills damage mistakes failing_disk guest neighbours footprint heat)
  ckpt_test(${name} SOURCES e2e.c LIBRARIES ckpt_harness)
endforeach()

# The demo's solver has to outlast two saves, so no other test may keep the disk busy.
set_tests_properties(heat PROPERTIES RUN_SERIAL ON)
