cuexpr_test_program(runtime_tests formula_test.cpp refusals_test.cpp)
cuexpr_add_test(runtime runtime_tests)

if(CUEXPR_CUDA)
  cuexpr_test_program(runtime_gpu_tests gpu_test.cpp)
  target_link_libraries(runtime_gpu_tests PRIVATE CUDA::cudart_static)
  cuexpr_add_test(runtime.gpu runtime_gpu_tests)
endif()
