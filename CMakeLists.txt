cmake_minimum_required(VERSION 3.25)
project(weft VERSION 0.1.0 LANGUAGES C)

set(CMAKE_C_STANDARD 17)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

option(WEFT_TESTS "Build the tests" OFF)
option(WEFT_WERROR "Treat warnings as errors" OFF)
option(WEFT_SANITIZE "Build with ASan and UBSan" OFF)

find_package(PkgConfig REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS C)
pkg_check_modules(LIBRARIES REQUIRED IMPORTED_TARGET glib-2.0>=2.72 gio-2.0 jansson libpcap otf2>=3.0
                  yaml-0.1 zlib)
find_path(RANDOM123_INCLUDE_DIR Random123/philox.h REQUIRED)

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
list(FILTER LIBRARY_SOURCES EXCLUDE REGEX "/src/cli/[^/]*$")
add_library(weft_core STATIC ${LIBRARY_SOURCES})
target_include_directories(weft_core PUBLIC src)
target_include_directories(weft_core SYSTEM PUBLIC ${RANDOM123_INCLUDE_DIR})
target_link_libraries(weft_core PUBLIC PkgConfig::LIBRARIES OpenMP::OpenMP_C m)
target_compile_options(weft_core PRIVATE ${STRICT_WARNINGS})

file(GLOB PROGRAM_SOURCES CONFIGURE_DEPENDS src/cli/*.c)
add_executable(weft ${PROGRAM_SOURCES})
target_link_libraries(weft PRIVATE weft_core)
target_compile_options(weft PRIVATE ${STRICT_WARNINGS})

if(WEFT_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
