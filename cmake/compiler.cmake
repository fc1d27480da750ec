# How every C file of the project is compiled.
set(oldest.GNU 16)
set(oldest.Clang 22)
if(CMAKE_C_COMPILER_VERSION VERSION_LESS "${oldest.${CMAKE_C_COMPILER_ID}}")
  message(FATAL_ERROR "ckpt needs GCC 16 or Clang 22, and ${CMAKE_C_COMPILER} is version "
                      "${CMAKE_C_COMPILER_VERSION}. docs/install.md shows where to get a compiler.")
endif()
set(CMAKE_C_STANDARD 23)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_definitions(_GNU_SOURCE CKPT_VERSION="${PROJECT_VERSION}")
include_directories(${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)

# A project that includes ckpt and names no build type would get slow saves.
add_compile_options($<$<CONFIG:>:-O2>)

set(warnings -Wall -Wextra -Wno-missing-field-initializers)
if(CKPT_STRICT)
  list(APPEND warnings -Wconversion -Wshadow -Wstrict-prototypes -Wvla -Werror)
endif()
add_compile_options("$<$<COMPILE_LANGUAGE:C>:${warnings}>")

if(CKPT_SANITIZE)
  add_compile_options(-fsanitize=${CKPT_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer -g)
  add_link_options(-fsanitize=${CKPT_SANITIZE})
endif()
