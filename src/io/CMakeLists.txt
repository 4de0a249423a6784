add_library(cuexpr_io STATIC
  host_array.cpp
  input_file.cpp
  npy.cpp
  npy_header.cpp
  output_file.cpp
  temporary_file.cpp
  text.cpp)
target_include_directories(cuexpr_io PUBLIC ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(cuexpr_io PUBLIC cuexpr fmt::fmt)
