# Puts SLEEF in a wheel, beside the module, with its licence.

if(CUEXPR_LINKS_SLEEF)
  set(CUEXPR_SLEEF_LICENSE /usr/share/doc/libsleef-dev/copyright CACHE FILEPATH "SLEEF's licence")
  if(NOT EXISTS ${CUEXPR_SLEEF_LICENSE})
    message(FATAL_ERROR "A wheel carries SLEEF with its licence, but ${CUEXPR_SLEEF_LICENSE} is "
                        "missing. Set CUEXPR_SLEEF_LICENSE to that file, or CUEXPR_SLEEF to OFF.")
  endif()
  set_property(TARGET cuexpr_python PROPERTY INSTALL_RPATH $ORIGIN)
  # A wheel cannot hold links, so the file takes the name that the loader asks for.
  file(REAL_PATH ${CUEXPR_SLEEF_LIBRARY} sleef)
  install(FILES ${sleef} DESTINATION cuexpr RENAME libsleef.so.3 COMPONENT python)
  install(FILES ${CUEXPR_SLEEF_LICENSE} DESTINATION ${SKBUILD_METADATA_DIR}/licenses
          RENAME sleef.txt COMPONENT python)
endif()
