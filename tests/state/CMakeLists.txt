foreach(name layout regions carrying blocks elastic files)
  ckpt_test(${name} SOURCES rig.c LIBRARIES ckpt_harness)
endforeach()
