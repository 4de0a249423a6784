cuexpr_test_program(batch_tests agreement_test.cpp batch_test.cpp bundles_test.cpp fit_test.cpp)
target_include_directories(batch_tests PRIVATE ${PROJECT_SOURCE_DIR}/samples/suite)
cuexpr_add_test(batch.cpu batch_tests --subcase=cpu --test-suite-exclude=gpu)

if(CUEXPR_CUDA)
  target_sources(batch_tests PRIVATE gpu_test.cpp)
  target_link_libraries(batch_tests PRIVATE CUDA::cudart_static)
  cuexpr_add_test(batch.gpu batch_tests --subcase-exclude=cpu)
endif()
