# The benchmark formulas with their data, hand-written kernels and timers, for the dispatch sample
# and the benchmarks.
add_library(cuexpr_suite STATIC suite.cpp)
target_include_directories(cuexpr_suite PUBLIC .)
target_compile_definitions(cuexpr_suite PRIVATE
  CUEXPR_SUITE_FILE="${CMAKE_CURRENT_SOURCE_DIR}/benchmarks.tsv")
target_link_libraries(cuexpr_suite PUBLIC cuexpr)

if(CUEXPR_CUDA)
  target_sources(cuexpr_suite PRIVATE compiled.cu data.cu)
  target_link_libraries(cuexpr_suite PUBLIC CUDA::cudart_static)
endif()
