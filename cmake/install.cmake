# What `cmake --install` copies. The tree may be moved afterwards.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

install(TARGETS weft)
install(TARGETS weft_shared EXPORT weft INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/weft TYPE INCLUDE)
install(FILES src/cli/weft.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions
        RENAME weft)
install(FILES README.md TYPE DOC)
install(DIRECTORY docs examples TYPE DOC)
# The manual links to these.
install(FILES bench/README.md DESTINATION ${CMAKE_INSTALL_DOCDIR}/bench)
install(FILES tests/validation/README.md DESTINATION ${CMAKE_INSTALL_DOCDIR}/tests/validation)

set(PACKAGE_FOLDER ${CMAKE_INSTALL_LIBDIR}/cmake/weft)
install(EXPORT weft NAMESPACE weft:: FILE weft-config.cmake DESTINATION ${PACKAGE_FOLDER})
write_basic_package_version_file(weft-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/weft-config-version.cmake DESTINATION ${PACKAGE_FOLDER})

file(RELATIVE_PATH PKGCONFIG_TO_INCLUDE ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
     ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/weft.pc.in weft.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/weft.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
