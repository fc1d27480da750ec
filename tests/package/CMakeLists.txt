foreach(name abi completions install man package)
  ckpt_test(${name} SOURCES installed.c LIBRARIES ckpt_listings util)
endforeach()
