target_sources(cuexpr PRIVATE fit.cpp marquardt.cpp normal_equations.cpp problem.cpp row_sums.cpp)

option(CUEXPR_EIGEN "Use Eigen, which fitting needs, if it is installed" ON)
if(CUEXPR_EIGEN AND NOT TARGET Eigen3::Eigen) # An embedding project may bring its own.
  find_package(Eigen3 QUIET NO_MODULE)
endif()
if(CUEXPR_EIGEN AND TARGET Eigen3::Eigen)
  target_sources(cuexpr PRIVATE small_solve.cpp)
  # Eigen is compiled in, so that users of the installed library don't need it.
  target_link_libraries(cuexpr PRIVATE $<BUILD_INTERFACE:Eigen3::Eigen>)
  # The matrices are too small to gain from more optimising, which would take seconds.
  set_source_files_properties(small_solve.cpp TARGET_DIRECTORY cuexpr PROPERTIES
    COMPILE_OPTIONS $<$<CONFIG:Release>:-O1> SKIP_UNITY_BUILD_INCLUSION ON)
  set(CUEXPR_CAN_FIT ON PARENT_SCOPE)
else()
  target_sources(cuexpr PRIVATE small_solve_absent.cpp)
  message(STATUS "cuexpr: building without Eigen (libeigen3-dev); fitting will be an error")
endif()
