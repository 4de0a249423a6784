# Defines cuexpr::sleef, and sets CUEXPR_LINKS_SLEEF, if SLEEF is installed with the functions that the CPU back end calls.

option(CUEXPR_SLEEF "Use SLEEF's vector maths on the CPU, if it is installed" ON)

if(CUEXPR_SLEEF AND CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$")
  find_library(CUEXPR_SLEEF_LIBRARY sleef)
  if(CUEXPR_SLEEF_LIBRARY)
    include(CheckLibraryExists)
    check_library_exists(${CUEXPR_SLEEF_LIBRARY} Sleef_finz_sind8_u10avx512f "" CUEXPR_SLEEF_IS_COMPLETE)
    if(CUEXPR_SLEEF_IS_COMPLETE)
      add_library(cuexpr::sleef UNKNOWN IMPORTED GLOBAL)
      set_target_properties(cuexpr::sleef PROPERTIES IMPORTED_LOCATION ${CUEXPR_SLEEF_LIBRARY})
      set(CUEXPR_LINKS_SLEEF ON)
      return()
    endif()
  endif()
endif()
message(STATUS "cuexpr: building without SLEEF; the CPU will use libm, a value at a time")
