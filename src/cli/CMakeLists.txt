find_package(CLI11 2.1 REQUIRED)
find_package(ZLIB REQUIRED)
find_library(MINIZIP_LIBRARY minizip REQUIRED)
find_library(CSV_LIBRARY csv REQUIRED)

# The readers and writers of files, which the tests and the fuzzers link too.
add_library(cuexpr_io STATIC
  files/file_error.cpp files/host_array.cpp files/input_file.cpp files/output_file.cpp
  files/scratch.cpp files/spool.cpp files/temporary_file.cpp
  arrays/formats/npy.cpp arrays/formats/npy_header.cpp arrays/formats/npz_reader.cpp
  arrays/formats/npz_writer.cpp arrays/formats/text.cpp arrays/formats/zip_directory.cpp
  tables/reading/cell_value.cpp tables/reading/column_builder.cpp tables/reading/column_sums.cpp
  tables/reading/header_alignment.cpp tables/reading/records.cpp tables/reading/table.cpp
  tables/reading/table_blocks.cpp tables/reading/table_bytes.cpp
  tables/reading/table_decimal_mark.cpp
  tables/reading/table_footer.cpp tables/reading/table_layout.cpp tables/reading/total_labels.cpp
  tables/reading/total_rows.cpp tables/reading/units_row.cpp)
target_include_directories(cuexpr_io PUBLIC ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(cuexpr_io PUBLIC cuexpr fmt::fmt)
target_link_libraries(cuexpr_io PRIVATE Threads::Threads ${CSV_LIBRARY} ${MINIZIP_LIBRARY} ZLIB::ZLIB)

add_subdirectory(plot)

add_executable(cuexpr_cli
  bindings.cpp command_line.cpp main.cpp notes.cpp number.cpp overwriting.cpp request.cpp
  commands/eval.cpp commands/eval_table.cpp commands/explain.cpp commands/fit.cpp
  commands/fit_arguments.cpp commands/fit_files.cpp commands/fit_report.cpp commands/listings.cpp
  commands/plot.cpp
  arrays/missing_markers.cpp arrays/preview.cpp arrays/result_files.cpp arrays/slabs.cpp
  tables/table_inputs.cpp tables/table_rows.cpp tables/table_text.cpp tables/table_totals.cpp
  tables/whole_results.cpp)
set_target_properties(cuexpr_cli PROPERTIES OUTPUT_NAME cuexpr RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(cuexpr_cli PRIVATE cuexpr cuexpr_io cuexpr_plot CLI11::CLI11 fmt::fmt)

set_target_properties(cuexpr_io cuexpr_cli PROPERTIES UNITY_BUILD ${CUEXPR_UNITY_BUILD} UNITY_BUILD_BATCH_SIZE 0)
# Optimising CLI11 takes longer than compiling the rest of the command, and gains nothing.
set_source_files_properties(command_line.cpp PROPERTIES COMPILE_OPTIONS -O0 SKIP_UNITY_BUILD_INCLUSION ON)
