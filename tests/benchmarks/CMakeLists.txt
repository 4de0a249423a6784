# Benchmarks are built with the tests, and run by hand: docs/performance.md has the commands.
add_library(cuexpr_suite STATIC suite.cpp)
target_compile_definitions(cuexpr_suite PRIVATE
  CUEXPR_SUITE_FILE="${PROJECT_SOURCE_DIR}/tests/data/benchmarks.tsv")
target_link_libraries(cuexpr_suite PUBLIC cuexpr)

set(benchmarks compile_time)
if(CUEXPR_CUDA)
  target_sources(cuexpr_suite PRIVATE compiled.cu data.cu)
  target_link_libraries(cuexpr_suite PUBLIC CUDA::cudart_static)
  list(APPEND benchmarks first_result throughput)
endif()

foreach(name IN LISTS benchmarks)
  add_executable(benchmark_${name} ${name}.cpp)
  target_link_libraries(benchmark_${name} PRIVATE cuexpr_suite fmt::fmt)
  set_target_properties(benchmark_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endforeach()
