# Not CMAKE_INSTALL_LIBDIR: systemd does not search the multiarch folders.
set(IBMESH_UNIT_DIR lib/systemd/system CACHE STRING "Where units go, under the prefix")

file(GLOB units CONFIGURE_DEPENDS systemd/*.in)
foreach(template IN LISTS units)
  cmake_path(GET template STEM LAST_ONLY unit)
  # Filled in while installing, as `cmake --install --prefix` and cpack choose the prefix late.
  install(CODE "
    set(BINDIR [[${CMAKE_INSTALL_BINDIR}]])
    set(SBINDIR [[${CMAKE_INSTALL_SBINDIR}]])
    cmake_path(ABSOLUTE_PATH BINDIR BASE_DIRECTORY \"\${CMAKE_INSTALL_PREFIX}\")
    cmake_path(ABSOLUTE_PATH SBINDIR BASE_DIRECTORY \"\${CMAKE_INSTALL_PREFIX}\")
    configure_file([[${template}]] [[${CMAKE_CURRENT_BINARY_DIR}/${unit}]] @ONLY)")
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${unit} DESTINATION ${IBMESH_UNIT_DIR})
endforeach()

# Under any prefix, as that is where meshctl looks. One that is there may have been edited.
install(CODE "if(NOT EXISTS \$ENV{DESTDIR}/etc/ibmesh/notify.d)
  file(INSTALL ${CMAKE_CURRENT_SOURCE_DIR}/notify.d/mail DESTINATION /etc/ibmesh/notify.d USE_SOURCE_PERMISSIONS)
endif()")
install(FILES topology.schema.json prometheus/alerts.yaml DESTINATION ${CMAKE_INSTALL_DATADIR}/ibmesh)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/examples DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs/ DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES ${PROJECT_SOURCE_DIR}/CHANGELOG.md ${PROJECT_SOURCE_DIR}/LICENSE third-party-notices
  DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY man/ DESTINATION ${CMAKE_INSTALL_MANDIR}/man8)
install(FILES completions/meshctl.bash RENAME meshctl
  DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES completions/_meshctl DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
install(PROGRAMS ${PROJECT_SOURCE_DIR}/scripts/hardware-check
  DESTINATION ${CMAKE_INSTALL_DATADIR}/ibmesh)
