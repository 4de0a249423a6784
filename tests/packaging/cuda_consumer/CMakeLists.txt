# The same program, with a CUDA C++17 source that includes every installed public header.
cmake_minimum_required(VERSION 3.25...4.1)
project(cuda_consumer LANGUAGES CXX CUDA)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CUDA_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CUDA_EXTENSIONS OFF)
set(CMAKE_COMPILE_WARNING_AS_ERROR ON)
# The compiler doesn't warn about system headers.
set(CMAKE_NO_SYSTEM_FROM_IMPORTED ON)

find_package(cuexpr ${WANTED_VERSION} REQUIRED)

get_target_property(include_dir cuexpr::cuexpr INTERFACE_INCLUDE_DIRECTORIES)
file(GLOB headers LIST_DIRECTORIES false RELATIVE ${include_dir} ${include_dir}/cuexpr/*.*h*)
if(NOT headers)
  message(FATAL_ERROR "no headers in ${include_dir}/cuexpr")
endif()
list(TRANSFORM headers REPLACE ".+" "#include <\\0>\n")
file(WRITE ${PROJECT_BINARY_DIR}/headers.cu ${headers})

add_executable(consumer ../consumer/main.cpp ${PROJECT_BINARY_DIR}/headers.cu)
target_compile_options(consumer PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall,-Wextra>")
target_link_libraries(consumer PRIVATE cuexpr::cuexpr)
cuexpr_specialise(consumer)
