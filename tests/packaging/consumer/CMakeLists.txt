# A plain C++17 project, which doesn't enable CUDA even to use the GPU.
cmake_minimum_required(VERSION 3.25...4.1)
project(consumer LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
# The compiler doesn't warn about system headers.
set(CMAKE_NO_SYSTEM_FROM_IMPORTED ON)

add_executable(consumer main.cpp)
target_compile_options(consumer PRIVATE -Wall -Wextra -Wpedantic -Werror)
include(from_manual.cmake) # which consume.cmake writes
