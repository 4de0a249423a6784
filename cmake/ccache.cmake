# Compiles through ccache when it is installed, unless the build has a launcher of its own.

find_program(CUEXPR_CCACHE ccache)
if(CUEXPR_CCACHE AND PROJECT_IS_TOP_LEVEL)
  foreach(launcher CMAKE_CXX_COMPILER_LAUNCHER CMAKE_CUDA_COMPILER_LAUNCHER)
    if(NOT DEFINED ${launcher} AND NOT DEFINED ENV{${launcher}})
      # Paths into the build folder become relative, so that another build of this checkout, such
      # as pip's, shares the results. Python also changes the locale of what it starts.
      set(${launcher} ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_BINARY_DIR}
          CCACHE_SLOPPINESS=locale ${CUEXPR_CCACHE})
    endif()
  endforeach()
endif()
