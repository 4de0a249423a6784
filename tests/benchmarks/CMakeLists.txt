# Benchmarks are built with the tests, and run by hand: docs/performance.md has the commands.
set(benchmarks compile_time)
if(CUEXPR_CUDA)
  list(APPEND benchmarks arrays embedded first_result host_arrays throughput tiers)
endif()

foreach(name IN LISTS benchmarks)
  add_executable(benchmark_${name} ${name}.cpp)
  target_link_libraries(benchmark_${name} PRIVATE cuexpr_suite fmt::fmt)
  set_target_properties(benchmark_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endforeach()
if(CUEXPR_CUDA)
  target_sources(benchmark_arrays PRIVATE array_peers.cu)
  target_sources(benchmark_embedded PRIVATE embedded_double.cu embedded_float.cu)
endif()

# cpu.py loads this.
add_library(benchmark_cpu MODULE cpu.cpp)
target_link_libraries(benchmark_cpu PRIVATE cuexpr)
set_target_properties(benchmark_cpu PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
