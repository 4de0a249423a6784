cmake_minimum_required(VERSION 3.25...4.1)
project(from_c LANGUAGES C)

find_package(cuexpr REQUIRED)
add_executable(from_c from_c.c)
target_link_libraries(from_c PRIVATE cuexpr::cuexpr)
