# One object library for each layer, lowest first. ckpt_static also serves ckptd and the tools,
# which call its hidden functions.
set(objects)

# Where ckptd will be: seen from the library, so that the prefix can move, and absolute.
if(CKPT_INSTALL)
  set(daemon ${CMAKE_INSTALL_FULL_BINDIR}/ckptd)
else()
  set(daemon $<TARGET_FILE:ckptd>)
endif()
set_property(SOURCE wire/spawn.c PROPERTY COMPILE_DEFINITIONS
             CKPT_BINDIR_FROM_LIBDIR="${BINDIR_FROM_LIBDIR}" CKPT_INSTALLED_DAEMON="${daemon}")

foreach(layer data wire state job)
  file(GLOB sources CONFIGURE_DEPENDS ${layer}/*.c)
  if(sources)
    add_library(ckpt_${layer} OBJECT ${sources})
    list(APPEND objects $<TARGET_OBJECTS:ckpt_${layer}>)
  endif()
endforeach()

add_library(ckpt SHARED ${objects})
add_library(ckpt_static STATIC ${objects})
set_target_properties(ckpt PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
set_target_properties(ckpt_static PROPERTIES OUTPUT_NAME ckpt)
foreach(library ckpt ckpt_static)
  target_include_directories(${library} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                                  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_link_libraries(${library} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
  add_library(ckpt::${library} ALIAS ${library})
endforeach()
