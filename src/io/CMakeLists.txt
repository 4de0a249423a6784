find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
find_library(MINIZIP_LIBRARY minizip REQUIRED)
find_library(CSV_LIBRARY csv REQUIRED)

add_library(cuexpr_io STATIC
  cell_value.cpp
  column_builder.cpp
  column_sums.cpp
  file_error.cpp
  header_alignment.cpp
  host_array.cpp
  input_file.cpp
  npy.cpp
  npy_header.cpp
  npz_reader.cpp
  npz_writer.cpp
  output_file.cpp
  records.cpp
  scratch.cpp
  spool.cpp
  table.cpp
  table_blocks.cpp
  table_decimal_mark.cpp
  table_footer.cpp
  table_layout.cpp
  temporary_file.cpp
  text.cpp
  total_labels.cpp
  total_rows.cpp
  zip_directory.cpp)
target_include_directories(cuexpr_io PUBLIC ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(cuexpr_io PUBLIC cuexpr fmt::fmt)
target_link_libraries(cuexpr_io PRIVATE Threads::Threads ${CSV_LIBRARY} ${MINIZIP_LIBRARY} ZLIB::ZLIB)
set_target_properties(cuexpr_io PROPERTIES UNITY_BUILD ${CUEXPR_UNITY_BUILD} UNITY_BUILD_BATCH_SIZE 0)
