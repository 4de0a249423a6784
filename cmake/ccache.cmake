# Compiles through ccache when it is installed, unless the build has a launcher of its own.

find_program(CUEXPR_CCACHE ccache)
if(CUEXPR_CCACHE AND PROJECT_IS_TOP_LEVEL)
  foreach(language CXX CUDA)
    if(NOT DEFINED CMAKE_${language}_COMPILER_LAUNCHER AND NOT DEFINED ENV{CMAKE_${language}_COMPILER_LAUNCHER})
      # With relative paths, a copy of the source elsewhere shares the results.
      set(CMAKE_${language}_COMPILER_LAUNCHER
          ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} ${CUEXPR_CCACHE})
    endif()
  endforeach()
endif()
