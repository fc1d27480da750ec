add_executable(gallery gallery.c)
target_link_libraries(gallery PRIVATE ckpt m)

# Debian's Python, which has Debian's Selenium.
foreach(name server page)
  add_test(NAME browse_${name}
           COMMAND /usr/bin/python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/test_${name}.py -v)
  set_tests_properties(browse_${name} PROPERTIES
                       ENVIRONMENT CKPT_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
endforeach()
