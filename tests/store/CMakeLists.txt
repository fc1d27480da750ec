add_library(store_fixture OBJECT fixture.c spy.c)
target_link_libraries(store_fixture PUBLIC ckpt_store ckpt_harness)
foreach(call open close read write allocate resize sync stat mkdir link rename unlink list)
  target_link_options(store_fixture INTERFACE LINKER:--wrap=store_disk_${call})
endforeach()

foreach(name codec snapshots regions history ownership faults power damage)
  ckpt_test(store_${name} LIBRARIES store_fixture)
endforeach()
