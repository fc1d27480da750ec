# As part of another project's build, through FetchContent or add_subdirectory.

# An excluded folder's install rules are ignored, and its targets are built only on demand.
if(NOT CKPT_INSTALL)
  set_property(DIRECTORY PROPERTY EXCLUDE_FROM_ALL ON)
endif()

# A job cannot run without ckptd, even if only the job's own target was built.
set(commands ckptd ckpt_cli ckpt-request ckpt-restart)
add_dependencies(ckpt ${commands})
set_target_properties(${commands} PROPERTIES EXCLUDE_FROM_ALL OFF)
