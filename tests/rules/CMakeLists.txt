foreach(name retention triggers)
  ckpt_test(${name} LIBRARIES ckptd_core ckpt_harness)
endforeach()
