pkg_check_modules(POPT REQUIRED IMPORTED_TARGET popt)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)

file(GLOB sources CONFIGURE_DEPENDS common/*.c)
add_library(ckpt_tools STATIC ${sources})
target_link_libraries(ckpt_tools PUBLIC ckpt_reader_static PkgConfig::JANSSON m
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

# `ckpt export` is a program of its own, so that no other command pays to load these libraries.
option(CKPT_HDF5 "Let ckpt export write HDF5, if its serial library is installed" ON)
pkg_check_modules(ARCHIVE REQUIRED IMPORTED_TARGET libarchive)
ckpt_command(ckpt-export ckpt-export export)
target_link_libraries(ckpt-export PRIVATE PkgConfig::ARCHIVE)
add_dependencies(ckpt_cli ckpt-export)
if(CKPT_HDF5)
  pkg_search_module(EXPORT_HDF5 IMPORTED_TARGET hdf5-serial hdf5)
endif()
if(CKPT_HDF5 AND EXPORT_HDF5_FOUND)
  target_sources(ckpt-export PRIVATE export/hdf5/hdf5.c)
  target_compile_definitions(ckpt-export PRIVATE CKPT_HDF5)
  target_link_libraries(ckpt-export PRIVATE PkgConfig::EXPORT_HDF5)
endif()

add_subdirectory(browse)

install(FILES ../etc/slurm.sbatch ../etc/htcondor.submit ../etc/kubernetes.yaml
              ../etc/ckpt-job@.service DESTINATION ${CMAKE_INSTALL_DATADIR}/ckpt)
