# Runs the C++ examples of the manual, so that its pages cannot drift from the headers.

cuexpr_extract_examples(README.md cpp readme.cpp)
add_executable(cuexpr_readme_example ${CMAKE_CURRENT_BINARY_DIR}/readme.cpp)
target_link_libraries(cuexpr_readme_example PRIVATE cuexpr::cuexpr)
add_test(NAME docs.readme
         COMMAND sh -c "printed=$(\"$0\") && grep \"// prints $printed$\" readme.cpp"
                 $<TARGET_FILE:cuexpr_readme_example>)

if(CUEXPR_CUDA)
  # In one file, because nvcc would otherwise compile the interpreter again for each.
  cuexpr_extract_examples(docs/embedding.md "cpp|cuda" embedding_examples.cuh)
  cuexpr_test_program(embedding_example_tests embedding_test.cu)
  target_include_directories(embedding_example_tests PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(embedding_example_tests PRIVATE CUDA::cudart_static)
  set_target_properties(embedding_example_tests PROPERTIES CUDA_STANDARD 17)
  cuexpr_add_test(docs.embedding.host embedding_example_tests --test-suite=host)
  cuexpr_add_test(docs.embedding.gpu embedding_example_tests --test-suite=gpu)
endif()

# Each of these pages has one program, and what it prints.
foreach(page arrays batches-and-fitting)
  cuexpr_extract_examples(docs/${page}.md cpp ${page}.cpp)
  cuexpr_extract_examples(docs/${page}.md text ${page}.txt)
  add_executable(cuexpr_example_${page} ${CMAKE_CURRENT_BINARY_DIR}/${page}.cpp)
  target_link_libraries(cuexpr_example_${page} PRIVATE cuexpr::cuexpr)
  add_test(NAME docs.${page}
           COMMAND sh -c "\"$0\" | diff ${page}.txt -" $<TARGET_FILE:cuexpr_example_${page}>)
endforeach()

if(CUEXPR_CUDA)
  cuexpr_extract_examples(docs/architecture.md text stages.txt)
  add_executable(cuexpr_stages stages.cpp)
  target_include_directories(cuexpr_stages PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(cuexpr_stages PRIVATE cuexpr fmt::fmt CUDA::cudart_static)
  cuexpr_build_quickly(cuexpr_stages)
  add_test(NAME docs.stages COMMAND sh -c "\"$0\" | diff stages.txt -" $<TARGET_FILE:cuexpr_stages>)
endif()

if(CUEXPR_BUILD_CLI)
  add_test(NAME docs.functions COMMAND sh -c "\"$0\" functions | diff \"$1\" -"
           $<TARGET_FILE:cuexpr_cli> ${PROJECT_SOURCE_DIR}/docs/functions.txt)
endif()
