# libFuzzer targets, which the script `run` builds and runs.

# Coverage guides the search. That of the CPU's loops would only tell how long an array is.
target_compile_options(cuexpr PRIVATE -fsanitize=fuzzer-no-link)
target_compile_options(cuexpr_io PRIVATE -fsanitize=fuzzer-no-link)
set(loops loops.cpp reducer.cpp transfers.cpp vector_maths.cpp)
list(TRANSFORM loops PREPEND ${PROJECT_SOURCE_DIR}/src/backend/cpu/)
set_property(SOURCE ${loops} TARGET_DIRECTORY cuexpr
  APPEND PROPERTY COMPILE_OPTIONS -fno-sanitize=fuzzer-no-link)

add_library(cuexpr_fuzz_files OBJECT files.cpp)
target_include_directories(cuexpr_fuzz_files PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(cuexpr_fuzz_files PUBLIC cuexpr_io)
target_link_options(cuexpr_fuzz_files INTERFACE LINKER:--wrap=mmap,--wrap=munmap)

foreach(target formula npy npz csv)
  add_executable(fuzz_${target} ${target}.cpp)
  target_include_directories(fuzz_${target} PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_options(fuzz_${target} PRIVATE -fsanitize=fuzzer)
  if(target STREQUAL "formula")
    target_sources(fuzz_${target} PRIVATE formula_mutator.cpp)
    target_link_libraries(fuzz_${target} PRIVATE cuexpr)
  else()
    target_link_libraries(fuzz_${target} PRIVATE cuexpr_fuzz_files)
  endif()
endforeach()
