add_library(fuzz_targets STATIC fuzz.c typed.c texts.c stored.c forge.c)
target_link_libraries(fuzz_targets PUBLIC ckptd_core ckpt_reader_static)
target_compile_definitions(fuzz_targets PUBLIC SOURCE_DIR="${PROJECT_SOURCE_DIR}")

ckpt_test(parsers LIBRARIES fuzz_targets ckpt_harness)
ckpt_test(strangers LIBRARIES fuzz_targets proof_steps)

# Every build compiles the entry points. Only the script `run` here links them to libFuzzer.
add_library(fuzz_entry OBJECT libfuzzer.c)
target_link_libraries(fuzz_entry PUBLIC fuzz_targets)
if(CKPT_SANITIZE MATCHES fuzzer)
  add_executable(fuzz)
  target_link_libraries(fuzz PRIVATE fuzz_entry)
  target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
endif()
