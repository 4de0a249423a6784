# The sample that times each way of running a formula on a GPU.
find_package(CLI11 2.1 REQUIRED)

add_executable(dispatch_compare
  own_kernel.cu textbook.cu row_machines.cu same_bits.cu
  chart.cpp contenders.cpp divergence.cpp main.cpp options.cpp report.cpp row_formulas.cpp
  strategies.cpp textbook_compiler.cpp)
target_link_libraries(dispatch_compare PRIVATE cuexpr_suite CLI11::CLI11 fmt::fmt)
cuexpr_specialise(dispatch_compare own_kernel.cu)

# Optimising CLI11 takes long, and gains nothing.
set_source_files_properties(options.cpp PROPERTIES COMPILE_OPTIONS -O0)

# The textbook machine starts from the library's typed graph, which is private.
target_include_directories(dispatch_compare PRIVATE ${PROJECT_SOURCE_DIR}/src)

# The library's own flags: the same bits, and the same chance of a jump table.
target_compile_options(dispatch_compare PRIVATE
  "$<$<COMPILE_LANGUAGE:CUDA>:--fmad=false;--jump-table-density=20>")
