find_package(doctest REQUIRED)

add_library(cuexpr_test_main OBJECT support/main.cpp)
target_link_libraries(cuexpr_test_main PUBLIC doctest::doctest)

# A doctest program, built from the given sources, that can see the library's private headers.
function(cuexpr_test_program name)
  add_executable(${name} ${ARGN})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/tests)
  target_compile_definitions(${name} PRIVATE CUEXPR_TEST_DATA="${PROJECT_SOURCE_DIR}/tests/data")
  target_link_libraries(${name} PRIVATE cuexpr cuexpr_test_main doctest::doctest fmt::fmt)
endfunction()

add_subdirectory(syntax)
add_subdirectory(compiler)
add_subdirectory(runtime)
add_subdirectory(conformance)
if(CUEXPR_BUILD_CLI)
  add_subdirectory(io)
  add_subdirectory(cli)
endif()
if(CUEXPR_BUILD_BENCHMARKS)
  add_subdirectory(benchmarks)
endif()
