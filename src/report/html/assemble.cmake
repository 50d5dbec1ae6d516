# Joins the page's markup, style, scripts and Vega into one C array.
# Usage: cmake -D VEGA_DIR=... -D VEGA_NOTICE=... -D OUTPUT=page_text.c -P assemble.cmake
cmake_minimum_required(VERSION 3.25)

# Debian ships Vega's modules without the bundle that joins them; modules.js stands in for it.
# Each is listed after those that it requires.
set(VEGA "")
foreach(module util time format canvas loader statistics dataflow scale scenegraph expression
               selection functions event-selector runtime parser transforms view-transforms encode
               view)
  file(READ ${VEGA_DIR}/vega-${module}.min.js code)
  string(REGEX REPLACE "//# sourceMappingURL=[^\n]*" "" code "${code}")
  string(APPEND VEGA "defineVegaModule(\"${module}\", (exports, module, require) => {\n${code}});\n")
endforeach()
file(READ ${VEGA_NOTICE} NOTICE)
string(REPLACE "&" "&amp;" NOTICE "${NOTICE}")
string(REPLACE "<" "&lt;" NOTICE "${NOTICE}")

file(READ ${CMAKE_CURRENT_LIST_DIR}/modules.js MODULES)
file(GLOB scripts ${CMAKE_CURRENT_LIST_DIR}/*.js)
list(FILTER scripts EXCLUDE REGEX "/(modules|values)\\.js$")
# The other scripts name its functions in their tables.
list(PREPEND scripts ${CMAKE_CURRENT_LIST_DIR}/values.js)
set(SCRIPTS "")
foreach(script IN LISTS scripts)
  file(READ ${script} code)
  string(APPEND SCRIPTS "<script>\n${code}</script>\n")
endforeach()
file(GLOB sheets ${CMAKE_CURRENT_LIST_DIR}/*.css)
set(STYLE "")
foreach(sheet IN LISTS sheets)
  file(READ ${sheet} code)
  string(APPEND STYLE "${code}")
endforeach()

file(READ ${CMAKE_CURRENT_LIST_DIR}/page.html page)
string(CONFIGURE "${page}" page @ONLY)
string(HEX "${page}" hex)
string(REGEX REPLACE "(................................)" "\\1\n" hex "${hex}")
string(REGEX REPLACE "([0-9a-f][0-9a-f])" "0x\\1," bytes "${hex}")
file(WRITE ${OUTPUT} "const unsigned char weft_page_text[] = {\n${bytes}0 };\n")
