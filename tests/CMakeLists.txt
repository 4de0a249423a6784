find_package(doctest REQUIRED)
include(support/examples.cmake)

# What a test program exits with when a test skipped itself and none failed.
set(cuexpr_skip_status 77)

# A test spends its time in the library, so optimising its own code would only lengthen the build.
# The samples build users' kernels with full optimisation. A test's files are compiled as one.
function(cuexpr_build_quickly target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${CUEXPR_UNITY_BUILD} UNITY_BUILD_BATCH_SIZE 0
    CUDA_ARCHITECTURES "${cuexpr_other_architectures}")
  target_compile_options(${target} PRIVATE "$<IF:$<COMPILE_LANGUAGE:CUDA>,-Xcompiler=-O0;-Ofc=max,-O0>")
endfunction()

add_library(cuexpr_test_main OBJECT support/main.cpp)
cuexpr_build_quickly(cuexpr_test_main)
target_include_directories(cuexpr_test_main PRIVATE .)
target_compile_definitions(cuexpr_test_main PRIVATE CUEXPR_SKIP_STATUS=${cuexpr_skip_status})
target_link_libraries(cuexpr_test_main PUBLIC doctest::doctest)

# A doctest program, built from the given sources, that can see the library's private headers.
function(cuexpr_test_program name)
  add_executable(${name} ${ARGN})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/tests)
  target_compile_definitions(${name} PRIVATE CUEXPR_TEST_DATA="${PROJECT_SOURCE_DIR}/tests/data")
  target_link_libraries(${name} PRIVATE cuexpr cuexpr_test_main doctest::doctest fmt::fmt)
  cuexpr_build_quickly(${name})
endfunction()

# A CTest test that runs `program` with doctest's arguments, such as --test-suite=gpu. It shows as
# skipped if any of its cases skips, so cases that need a GPU or the corpus get a test of their own.
function(cuexpr_add_test name program)
  add_test(NAME ${name} COMMAND ${program} ${ARGN})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE ${cuexpr_skip_status})
endfunction()

# Sends the static library's calls of the given CUDA functions to the program: see support/wrap.hpp.
function(cuexpr_wrap_cuda program)
  list(TRANSFORM ARGN PREPEND LINKER:--wrap=)
  target_link_options(${program} PRIVATE ${ARGN})
  target_link_libraries(${program} PRIVATE CUDA::cudart_static)
endfunction()

add_subdirectory(syntax)
add_subdirectory(compiler)
add_subdirectory(host)
add_subdirectory(cpu)
add_subdirectory(api)
add_subdirectory(fit)
add_subdirectory(conformance)
add_subdirectory(packaging)
add_subdirectory(batch)
add_subdirectory(docs)
add_subdirectory(locale)
if(CUEXPR_CUDA)
  add_subdirectory(cuda)
  add_subdirectory(embedding)
endif()
if(CUEXPR_BUILD_CLI)
  add_subdirectory(io)
  add_subdirectory(cli)
  add_subdirectory(plot)
endif()
if(CUEXPR_BUILD_PYTHON)
  add_subdirectory(python)
endif()
if(CUEXPR_BUILD_BENCHMARKS)
  add_subdirectory(benchmarks)
endif()
if(CUEXPR_BUILD_FUZZERS)
  add_subdirectory(fuzz)
endif()
