# Defines cuexpr::fortran, if the project has enabled Fortran. The module is compiled by the project
# that uses it, since no two Fortran compilers read each other's .mod files.
function(_cuexpr_add_fortran_module source)
  if(NOT CMAKE_Fortran_COMPILER_LOADED OR TARGET cuexpr_fortran)
    return()
  endif()
  set(modules ${CMAKE_CURRENT_BINARY_DIR}/cuexpr_fortran)
  add_library(cuexpr_fortran STATIC EXCLUDE_FROM_ALL ${source})
  add_library(cuexpr::fortran ALIAS cuexpr_fortran)
  set_target_properties(cuexpr_fortran PROPERTIES
    Fortran_MODULE_DIRECTORY ${modules} POSITION_INDEPENDENT_CODE ON)
  target_include_directories(cuexpr_fortran PUBLIC ${modules})
  target_link_libraries(cuexpr_fortran PUBLIC cuexpr::cuexpr)
endfunction()
