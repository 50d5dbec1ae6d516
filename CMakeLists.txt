cmake_minimum_required(VERSION 3.25)
project(weft VERSION 0.1.0 LANGUAGES C)

set(CMAKE_C_STANDARD 17)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

option(WEFT_TESTS "Build the tests" OFF)
option(WEFT_MPI "Run under mpirun, if Open MPI is found" ON)
option(WEFT_WERROR "Treat warnings as errors" OFF)
option(WEFT_SANITIZE "Build with ASan and UBSan" OFF)

find_package(PkgConfig REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS C)
pkg_check_modules(LIBRARIES REQUIRED IMPORTED_TARGET glib-2.0>=2.72 gio-2.0 jansson libpcap otf2>=3.0
                  libprotobuf-c yaml-0.1 zlib)
pkg_check_modules(CMINPACK REQUIRED cminpack)
list(TRANSFORM CMINPACK_INCLUDE_DIRS PREPEND -isystem OUTPUT_VARIABLE CMINPACK_INCLUDES)
find_path(RANDOM123_INCLUDE_DIR Random123/philox.h REQUIRED)
find_path(METIS_INCLUDE_DIR metis.h REQUIRED)
find_library(METIS_LIBRARY metis REQUIRED)

# A fused multiply-add rounds differently, which would make results depend on the processor.
add_compile_options(-ffp-contract=off -Wall -Wextra -Wshadow -Wformat=2 -Wundef -Wvla
                    -Wstrict-prototypes -Wmissing-prototypes -Wwrite-strings
                    $<$<BOOL:${WEFT_WERROR}>:-Werror>)
add_compile_definitions(_DEFAULT_SOURCE WEFT_VERSION="${PROJECT_VERSION}")
if(WEFT_SANITIZE)
  add_compile_options(-fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
endif()
set(STRICT_WARNINGS -Wconversion -Wsign-conversion -Wdouble-promotion)

file(GLOB_RECURSE LIBRARY_SOURCES CONFIGURE_DEPENDS src/*.c)
list(FILTER LIBRARY_SOURCES EXCLUDE REGEX "/src/(cli/weft|engine/mpi)\\.c$")

find_path(VEGA_DIR vega-view.min.js PATHS /usr/share/javascript/vega REQUIRED)
find_file(VEGA_NOTICE copyright PATHS /usr/share/doc/libjs-vega NO_DEFAULT_PATH REQUIRED)
file(GLOB PAGE_PARTS CONFIGURE_DEPENDS src/report/html/*.js src/report/html/*.css
     src/report/html/*.html src/report/html/*.cmake ${VEGA_DIR}/*.min.js)
add_custom_command(OUTPUT page_text.c DEPENDS ${PAGE_PARTS} ${VEGA_NOTICE} VERBATIM
                   COMMAND ${CMAKE_COMMAND} -D VEGA_DIR=${VEGA_DIR} -D VEGA_NOTICE=${VEGA_NOTICE}
                           -D OUTPUT=page_text.c
                           -P ${PROJECT_SOURCE_DIR}/src/report/html/assemble.cmake)
list(APPEND LIBRARY_SOURCES ${PROJECT_BINARY_DIR}/page_text.c)

# Compiled once, for the program, the tests and libweft, which exports only what weft.h declares.
add_library(weft_core STATIC ${LIBRARY_SOURCES})
set_target_properties(weft_core PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
target_include_directories(weft_core PUBLIC src include)
target_include_directories(weft_core SYSTEM PUBLIC ${RANDOM123_INCLUDE_DIR} ${METIS_INCLUDE_DIR})
target_link_libraries(weft_core PUBLIC PkgConfig::LIBRARIES OpenMP::OpenMP_C ${METIS_LIBRARY}
                                       ${CMINPACK_LINK_LIBRARIES} ${CMAKE_DL_LIBS} m)
set_source_files_properties(src/calibration/fit.c PROPERTIES COMPILE_OPTIONS
                            "${CMINPACK_INCLUDES}")
target_compile_options(weft_core PRIVATE ${STRICT_WARNINGS})
# Only there, so that the other builds still find a missing include.
if(WEFT_SANITIZE)
  target_precompile_headers(weft_core PRIVATE <glib.h> <jansson.h> <math.h>)
  # It defines _GNU_SOURCE, which must come before any header.
  set_source_files_properties(src/study/notebook.c PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
endif()

add_executable(weft src/cli/weft.c)
target_link_libraries(weft PRIVATE weft_core)
target_compile_options(weft PRIVATE ${STRICT_WARNINGS})

add_library(weft_shared SHARED $<TARGET_OBJECTS:weft_core>)
target_link_libraries(weft_shared PRIVATE weft_core)
target_link_options(weft_shared PRIVATE LINKER:--no-undefined
                    LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)
set_target_properties(weft_shared PROPERTIES OUTPUT_NAME weft EXPORT_NAME weft LINKER_LANGUAGE C
                                             VERSION ${PROJECT_VERSION} SOVERSION 0)

include(cmake/chakra.cmake)
include(cmake/install.cmake)
include(cmake/mpi.cmake)
include(cmake/package.cmake)

if(WEFT_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
