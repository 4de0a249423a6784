cmake_minimum_required(VERSION 3.25...4.1)
project(from_fortran LANGUAGES Fortran)

find_package(cuexpr REQUIRED)
add_executable(from_fortran from_fortran.f90)
target_link_libraries(from_fortran PRIVATE cuexpr::fortran)
