# The manual page, and the Debian package that scripts/package makes.
find_program(SCDOC scdoc REQUIRED)
set(MANUAL_PAGE ${PROJECT_SOURCE_DIR}/man/weft.1.scd)
add_custom_command(OUTPUT weft.1.gz DEPENDS ${MANUAL_PAGE}
                   COMMAND ${SCDOC} < ${MANUAL_PAGE} > weft.1
                   COMMAND gzip -9nf weft.1)
add_custom_target(manual_page ALL DEPENDS weft.1.gz)
install(FILES ${PROJECT_BINARY_DIR}/weft.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES LICENSE TYPE DOC)
install(FILES LICENSE TYPE DOC RENAME copyright)
install(FILES ${VEGA_NOTICE} TYPE DOC RENAME copyright.vega)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The weft authors" CACHE STRING "The Debian package's maintainer")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "design, check and simulate supercomputer networks")
set(CPACK_PACKAGE_DESCRIPTION
    "weft sizes fat trees, checks the routes and cables of InfiniBand clusters, and
simulates networks packet by packet. This package holds the program, the library
libweft with its header, the manual and the examples.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
include(CPack)
