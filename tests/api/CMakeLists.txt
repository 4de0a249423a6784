cuexpr_test_program(api_tests
  arrays_test.cpp c_interface_test.cpp call_options_test.cpp formula_test.cpp host_function_test.cpp
  integers_test.cpp language_test.cpp missing_test.cpp refusals_test.cpp)
cuexpr_add_test(api api_tests --test-suite-exclude=gpu)

# A sanitizer's shadow memory alone would exceed the cap, and it has its own operator new.
cuexpr_test_program(limits_tests allocations_test.cpp limits_test.cpp)
cuexpr_add_test(limits limits_tests)
set_tests_properties(limits PROPERTIES LABELS capped)

if(CUEXPR_CUDA)
  cuexpr_add_test(api.gpu_progress api_tests --test-suite=gpu)
  cuexpr_test_program(api_gpu_tests capture_test.cpp gpu_test.cpp staging_test.cpp working_memory_test.cpp)
  target_link_libraries(api_gpu_tests PRIVATE CUDA::cudart_static)
  cuexpr_add_test(api.gpu api_gpu_tests)
endif()
