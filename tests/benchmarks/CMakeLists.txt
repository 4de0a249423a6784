# Benchmarks are built with the tests, and run by hand: docs/performance.md has the commands.
set(benchmarks compile_time)
if(CUEXPR_CUDA)
  list(APPEND benchmarks embedded first_result throughput tiers)
endif()

foreach(name IN LISTS benchmarks)
  add_executable(benchmark_${name} ${name}.cpp)
  target_link_libraries(benchmark_${name} PRIVATE cuexpr_suite fmt::fmt)
  set_target_properties(benchmark_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endforeach()
if(CUEXPR_CUDA)
  target_sources(benchmark_embedded PRIVATE embedded_double.cu embedded_float.cu)
endif()
