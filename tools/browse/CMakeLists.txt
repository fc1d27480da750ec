pkg_check_modules(SODIUM REQUIRED IMPORTED_TARGET libsodium)

set(type.html "text/html; charset=utf-8")
set(type.css "text/css; charset=utf-8")
set(type.js "text/javascript; charset=utf-8")
set(type.svg "image/svg+xml")

file(GLOB assets CONFIGURE_DEPENDS page/*.html page/*.css page/*.js page/*.svg)
set(arrays "")
set(rows "")
foreach(path IN LISTS assets)
  cmake_path(GET path FILENAME name)
  cmake_path(GET path EXTENSION LAST_ONLY suffix)
  string(MAKE_C_IDENTIFIER ${name} array)
  string(APPEND arrays "static const unsigned char ${array}[] = {\n#embed \"${path}\"\n};\n")
  string(APPEND rows "{\"/${name}\", \"${type${suffix}}\", sizeof ${array}, ${array}},\n")
endforeach()
file(CONFIGURE OUTPUT assets.c @ONLY CONTENT [[
#include "tools/browse/assets.h"
@arrays@
const asset assets[] = {@rows@ {}};
]])

ckpt_command(ckpt-browse ckpt-browse .)
target_sources(ckpt-browse PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/assets.c)
target_link_libraries(ckpt-browse PRIVATE PkgConfig::SODIUM)
