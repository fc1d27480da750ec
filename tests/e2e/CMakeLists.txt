foreach(name kills damage mistakes failing_disk guest neighbours footprint heat)
  ckpt_test(${name} SOURCES e2e.c LIBRARIES ckpt_harness)
endforeach()
