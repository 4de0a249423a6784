find_package(CLI11 2.1 REQUIRED)

add_executable(cuexpr_cli
  command_line.cpp
  eval.cpp
  eval_table.cpp
  explain.cpp
  fit.cpp
  fit_report.cpp
  job.cpp
  listings.cpp
  main.cpp
  notes.cpp
  number.cpp
  overwriting.cpp
  plot.cpp
  preview.cpp
  result_files.cpp
  slabs.cpp
  source.cpp
  table_inputs.cpp
  table_rows.cpp
  table_text.cpp
  table_totals.cpp
  whole_results.cpp)
set_target_properties(cuexpr_cli PROPERTIES
  OUTPUT_NAME cuexpr
  UNITY_BUILD ${CUEXPR_UNITY_BUILD}
  UNITY_BUILD_BATCH_SIZE 0
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(cuexpr_cli PRIVATE cuexpr cuexpr_io cuexpr_plot CLI11::CLI11 fmt::fmt)

# Optimising CLI11 takes longer than compiling the rest of the command, and gains nothing.
set_source_files_properties(command_line.cpp PROPERTIES COMPILE_OPTIONS -O0 SKIP_UNITY_BUILD_INCLUSION ON)
