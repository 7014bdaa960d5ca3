# What `cmake --install` installs, and the Debian package that CPack makes of it.
include(GNUInstallDirs)
set(deploy ${PROJECT_SOURCE_DIR}/deploy)
set(shared ${CMAKE_INSTALL_DATADIR}/veingate)

install(TARGETS veingate)
install(FILES ${deploy}/help/completion.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions
        RENAME veingate)
# Written on installing, since it runs the binary once for each command.
install(CODE "execute_process(COMMAND \"${deploy}/help/man-page\" \"$<TARGET_FILE:veingate>\" COMMAND gzip -9n
                              OUTPUT_FILE \"${PROJECT_BINARY_DIR}/veingate.1.gz\" COMMAND_ERROR_IS_FATAL ANY)")
install(FILES ${PROJECT_BINARY_DIR}/veingate.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES README.md CHANGELOG.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)
install(DIRECTORY k8s proto DESTINATION ${shared} PATTERN CMakeLists.txt EXCLUDE)
install(DIRECTORY deploy/monitoring DESTINATION ${shared} OPTIONAL)

set(units lib/systemd/system)
install(DIRECTORY ${deploy}/systemd/ DESTINATION ${units} PATTERN *.conf EXCLUDE)
foreach(unit veingate@ veingate-capture)
  install(FILES ${deploy}/systemd/sandbox.conf DESTINATION ${units}/${unit}.service.d)
endforeach()
foreach(unit veingate@capture veingate-capture)
  install(FILES ${deploy}/systemd/cameras.conf DESTINATION ${units}/${unit}.service.d)
endforeach()

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The Veingate project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Palm-vein verification for access control")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "Six gRPC services that decide whether a hand is live and whose it is,
and the command that runs and administers them.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# What dpkg-shlibdeps cannot see: the one OpenBLAS that is safe under threads, doors' time zones, useradd,
# and the image library that is loaded on first use.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libopenblas0-pthread, tzdata, passwd, libgraphicsmagick-q16-3")
# Loaded only when a camera needs it.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS libaravis-0.8-0)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "bash-completion, postgresql, redis-server")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${deploy}/debian/postinst ${deploy}/debian/prerm)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
# The modes of the package's folders would otherwise follow the builder's umask.
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE
                                                WORLD_READ WORLD_EXECUTE)
include(CPack)
