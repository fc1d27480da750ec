# The module is static: like its .mod file it suits one compiler, while libckpt suits them all.
if(NOT CKPT_FORTRAN_KINDS)
  try_run(status compiled ${CMAKE_CURRENT_BINARY_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/kinds.f90
          RUN_OUTPUT_VARIABLE kinds COMPILE_OUTPUT_VARIABLE complaints)
  if(NOT compiled OR NOT status EQUAL 0)
    message(FATAL_ERROR "Cannot ask the Fortran compiler for its kinds. List them in "
                        "CKPT_FORTRAN_KINDS, or set CKPT_FORTRAN=OFF.\n${complaints}")
  endif()
  string(STRIP "${kinds}" kinds)
  set(CKPT_FORTRAN_KINDS "${kinds}" CACHE STRING "Fortran's types, such as integer:4;real:8")
endif()

# It has to be the Fortran compiler's own, whichever compiles the C.
list(TRANSFORM CMAKE_Fortran_IMPLICIT_LINK_DIRECTORIES APPEND /include OUTPUT_VARIABLE beside)
find_file(CKPT_DESCRIPTOR_HEADER ISO_Fortran_binding.h NO_DEFAULT_PATH
          HINTS ${CMAKE_Fortran_IMPLICIT_INCLUDE_DIRECTORIES} ${beside})
if(NOT CKPT_DESCRIPTOR_HEADER)
  message(FATAL_ERROR "The Fortran module needs a Fortran 2018 compiler's ISO_Fortran_binding.h. "
                      "Give its path in CKPT_DESCRIPTOR_HEADER, or set CKPT_FORTRAN=OFF.")
endif()

file(READ typed.f90.in template)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS typed.f90.in)
set(procedures "")
set(ids any)
foreach(type ${CKPT_FORTRAN_KINDS})
  string(REGEX MATCH "^[a-z]+" family ${type})
  string(REGEX MATCH "[0-9]+$" kind ${type})
  set(id ${family}${kind})
  string(REPLACE "character(" "character(len=*, " declared "${family}(kind=${kind})")
  string(CONFIGURE "${template}" text @ONLY)
  string(APPEND procedures "${text}")
  list(APPEND ids ${id})
endforeach()

set(generics "")
foreach(call protect update field fixed read pack unpack)
  list(JOIN ids "\n    module procedure ${call}_" members)
  string(APPEND generics
         "  interface ckpt_${call}\n    module procedure ${call}_${members}\n  end interface\n")
endforeach()
configure_file(ckpt.f90.in ckpt.f90 @ONLY)

set(modules ${CMAKE_CURRENT_BINARY_DIR}/modules)
set(installed_modules ${CMAKE_INSTALL_LIBDIR}/ckpt/fortran)
add_library(ckpt_fortran STATIC ckpt_c.f90 ckpt_errors.f90 ckpt_memory.f90 ckpt_types.f90
            ckpt_buffers.f90 ckpt_jobs.f90 ckpt_regions.f90 ${CMAKE_CURRENT_BINARY_DIR}/ckpt.f90
            descriptor.c)
add_library(ckpt::fortran ALIAS ckpt_fortran)
set_source_files_properties(descriptor.c PROPERTIES
  COMPILE_DEFINITIONS CKPT_DESCRIPTOR_HEADER="${CKPT_DESCRIPTOR_HEADER}")
set_target_properties(ckpt_fortran PROPERTIES
  OUTPUT_NAME ckpt-fortran EXPORT_NAME fortran Fortran_MODULE_DIRECTORY ${modules})
target_include_directories(ckpt_fortran INTERFACE $<BUILD_INTERFACE:${modules}>
                                                  $<INSTALL_INTERFACE:${installed_modules}>)
target_link_libraries(ckpt_fortran PUBLIC ckpt)

install(TARGETS ckpt_fortran EXPORT ckpt)
install(DIRECTORY ${modules}/ DESTINATION ${installed_modules})
configure_file(ckpt-fortran.pc.in ckpt-fortran.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/ckpt-fortran.pc
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
