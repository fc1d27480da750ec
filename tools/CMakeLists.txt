pkg_check_modules(POPT REQUIRED IMPORTED_TARGET popt)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)

file(GLOB sources CONFIGURE_DEPENDS common/*.c)
add_library(ckpt_tools STATIC ${sources})
target_link_libraries(ckpt_tools PUBLIC ckpt_store ckpt_static PkgConfig::JANSSON m
                                 PRIVATE PkgConfig::POPT)

# ckpt_command(TARGET NAME FOLDER) builds the command NAME from the sources in FOLDER.
function(ckpt_command target name folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.c)
  add_executable(${target} ${sources})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name})
  target_link_libraries(${target} PRIVATE ckpt_tools)
  install(TARGETS ${target})
endfunction()

ckpt_command(ckpt_cli ckpt ckpt)
ckpt_command(ckpt-request ckpt-request request)
ckpt_command(ckpt-restart ckpt-restart restart)

install(FILES ../etc/slurm.sbatch ../etc/htcondor.submit ../etc/kubernetes.yaml
              ../etc/ckpt-job@.service DESTINATION ${CMAKE_INSTALL_DATADIR}/ckpt)
