# The installed package. Its paths are all relative, so the prefix can be moved.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/cuexpr)
get_target_property(library_type cuexpr TYPE)

install(TARGETS cuexpr EXPORT cuexpr INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/cuexpr TYPE INCLUDE PATTERN kernels EXCLUDE)
# Users' files instantiate the interpreter. In a checkout, include/cuexpr/kernels is a link to it.
install(DIRECTORY kernels DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/cuexpr FILES_MATCHING PATTERN *.hpp PATTERN *.cuh)
install(EXPORT cuexpr NAMESPACE cuexpr:: FILE cuexpr-targets.cmake DESTINATION ${package_dir})

set(cuda_version "")
if(CUEXPR_CUDA)
  set(cuda_version ${CUDAToolkit_VERSION_MAJOR}.${CUDAToolkit_VERSION_MINOR})
endif()
configure_file(cmake/cuexpr-config.cmake.in package/cuexpr-config.cmake @ONLY)
write_basic_package_version_file(package/cuexpr-config-version.cmake COMPATIBILITY SameMinorVersion)
install(DIRECTORY ${PROJECT_BINARY_DIR}/package/ DESTINATION ${package_dir})
install(FILES cmake/fortran.cmake cmake/specialise.cmake DESTINATION ${package_dir})

if(CUEXPR_BUILD_CLI)
  if(library_type STREQUAL "SHARED_LIBRARY")
    file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
    set_property(TARGET cuexpr_cli APPEND PROPERTY INSTALL_RPATH "$ORIGIN/${bin_to_lib}")
  endif()
  install(TARGETS cuexpr_cli)
endif()
