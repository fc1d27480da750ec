pkg_check_modules(POPT REQUIRED IMPORTED_TARGET popt)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)

file(GLOB sources CONFIGURE_DEPENDS common/*.c)
add_library(ckpt_tools STATIC ${sources})
target_link_libraries(ckpt_tools PUBLIC ckpt_reader_static PkgConfig::JANSSON m
                                 PRIVATE PkgConfig::POPT)
add_subdirectory(common/print)

# ckpt_command(TARGET NAME FOLDER) builds the command NAME from the sources in FOLDER.
function(ckpt_command target name folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.c)
  add_executable(${target} ${sources})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name})
  target_link_libraries(${target} PRIVATE ckpt_tools)
  install(TARGETS ${target})
endfunction()

ckpt_command(ckpt_cli ckpt ckpt)
target_link_libraries(ckpt_cli PRIVATE ckpt_print)
ckpt_command(ckpt-request ckpt-request request)
ckpt_command(ckpt-restart ckpt-restart restart)
target_link_libraries(ckpt-restart PRIVATE ckptd_rules)

# ckpt_helper(NAME MODULE) adds the folder NAME, which builds `ckpt NAME` as a program of its own, so
# that no other command needs its library, or pays to load it. It is left out without that library.
function(ckpt_helper name module)
  string(TOUPPER CKPT_${name} wanted)
  option(${wanted} "Build `ckpt ${name}`, if ${module} is installed" ${PROJECT_IS_TOP_LEVEL})
  if(${wanted})
    pkg_check_modules(${name}_library IMPORTED_TARGET ${module})
  endif()
  if(${wanted} AND ${name}_library_FOUND)
    add_subdirectory(${name})
    target_link_libraries(ckpt-${name} PRIVATE PkgConfig::${name}_library)
    add_dependencies(ckpt_cli ckpt-${name})
  elseif(${wanted})
    message(WARNING "`ckpt ${name}` is left out. Install ${module}, or set ${wanted}=OFF.")
  endif()
endfunction()

ckpt_helper(export libarchive)
ckpt_helper(browse libmicrohttpd>=0.9.71)

install(FILES ../etc/slurm.sbatch ../etc/htcondor.submit ../etc/kubernetes.yaml
              ../etc/ckpt-job@.service DESTINATION ${CMAKE_INSTALL_DATADIR}/ckpt)
