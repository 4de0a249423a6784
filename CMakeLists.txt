cmake_minimum_required(VERSION 3.25...4.1)

file(STRINGS include/cuexpr/version.hpp version_lines REGEX "^#define CUEXPR_VERSION_")
string(REGEX MATCHALL "[0-9]+" version_numbers "${version_lines}")
list(JOIN version_numbers . version)
project(cuexpr VERSION ${version} LANGUAGES CXX)

option(CUEXPR_BUILD_CLI "Build the cuexpr command" ${PROJECT_IS_TOP_LEVEL})
option(CUEXPR_BUILD_PYTHON "Build the Python package" OFF)
option(CUEXPR_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(CUEXPR_BUILD_SAMPLES "Build the samples" ${PROJECT_IS_TOP_LEVEL})
option(CUEXPR_BUILD_BENCHMARKS "Build the benchmarks" ${CUEXPR_BUILD_TESTS})
option(CUEXPR_BUILD_FUZZERS "Build the libFuzzer targets with the tests; needs Clang" OFF)
option(CUEXPR_INSTALL "Add cuexpr to what cmake --install installs" ${PROJECT_IS_TOP_LEVEL})
option(CUEXPR_UNITY_BUILD "Compile each target as a few large files; the linters turn it off" ON)
option(CUEXPR_QUICK_BUILD "For checks without a GPU: leave samples, benchmarks and most kernels unoptimised" OFF)
option(CUEXPR_WARNINGS_AS_ERRORS "Fail the build on a warning" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

include(cmake/ccache.cmake)
include(cmake/cuda.cmake)
include(cmake/compile_options.cmake)
include(cmake/fortran.cmake)
include(cmake/sleef.cmake)
include(cmake/specialise.cmake)

# An embedding project may bring its own.
if(NOT TARGET fmt::fmt-header-only)
  find_package(fmt 9 QUIET)
  if(NOT fmt_FOUND)
    message(FATAL_ERROR "cuexpr needs fmt 9 or later. On Debian or Ubuntu: apt-get install libfmt-dev")
  endif()
endif()
find_package(Threads REQUIRED)

add_library(cuexpr)
add_library(cuexpr::cuexpr ALIAS cuexpr)
set_target_properties(cuexpr PROPERTIES
  VERSION ${PROJECT_VERSION}
  # Headers carry the bytecode's layout into users' code, and any minor release may change it.
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  POSITION_INDEPENDENT_CODE ON
  # An embedding project's defaults would hide the interface, or demand a device link.
  CXX_VISIBILITY_PRESET default
  CUDA_VISIBILITY_PRESET default
  CUDA_SEPARABLE_COMPILATION OFF)
target_compile_features(cuexpr INTERFACE cxx_std_17)
target_include_directories(cuexpr PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> PRIVATE src)

# fmt is compiled in, so that users of the installed library don't need it.
target_link_libraries(cuexpr PRIVATE $<BUILD_INTERFACE:fmt::fmt-header-only> Threads::Threads)

# Users' kernels instantiate the interpreter, whose switch nvcc would turn into a tree of compares.
set(nvcc_13 $<AND:$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>,$<VERSION_GREATER_EQUAL:$<CUDA_COMPILER_VERSION>,13>>)
target_compile_options(cuexpr INTERFACE $<${nvcc_13}:--jump-table-density=20>)

set_target_properties(cuexpr PROPERTIES UNITY_BUILD ${CUEXPR_UNITY_BUILD} UNITY_BUILD_MODE GROUP)
if(CUEXPR_CUDA)
  add_subdirectory(kernels)
endif()
add_subdirectory(src)
_cuexpr_add_fortran_module(${PROJECT_SOURCE_DIR}/include/cuexpr/cuexpr.f90)

if(CUEXPR_BUILD_CLI)
  add_subdirectory(src/cli)
endif()
if(CUEXPR_BUILD_PYTHON)
  add_subdirectory(src/python)
endif()
if(CUEXPR_INSTALL)
  include(cmake/install.cmake)
endif()
if(SKBUILD_PROJECT_NAME STREQUAL "cuexpr")
  include(cmake/wheel.cmake)
endif()
if(CUEXPR_BUILD_TESTS)
  enable_testing()
endif()
if(CUEXPR_BUILD_SAMPLES OR CUEXPR_BUILD_BENCHMARKS)
  add_subdirectory(samples/suite)
endif()
if(CUEXPR_BUILD_SAMPLES)
  add_subdirectory(samples)
endif()
if(CUEXPR_BUILD_TESTS)
  add_subdirectory(tests)
endif()
