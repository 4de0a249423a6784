cuexpr_test_program(embedding_tests bound_call_test.cpp device_function_test.cu own_functions_test.cu)
target_link_libraries(embedding_tests PRIVATE CUDA::cudart_static)
set_target_properties(embedding_tests PROPERTIES CUDA_STANDARD 17)
cuexpr_add_test(embedding.host embedding_tests --test-suite=host)
cuexpr_add_test(embedding.gpu embedding_tests --test-suite=gpu)

# Built as a user's kernels are, and so optimised.
add_library(specialise_tests STATIC specialise_test.cu)
target_include_directories(specialise_tests PRIVATE ${PROJECT_SOURCE_DIR}/src ..)
target_link_libraries(specialise_tests PRIVATE cuexpr doctest::doctest)
target_compile_options(specialise_tests PRIVATE
  "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-O0;${cuexpr_quick_assembly}>")
cuexpr_specialise(specialise_tests)
target_link_libraries(embedding_tests PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,specialise_tests>)
cuexpr_add_test(specialise.host embedding_tests --test-case=*OnHost*)
cuexpr_add_test(specialise.gpu embedding_tests --test-case=*OnGpu*)
cuexpr_add_test(specialise.without_nvrtc embedding_tests --test-suite=without_nvrtc --no-skip)
set_tests_properties(specialise.without_nvrtc PROPERTIES ENVIRONMENT CUEXPR_NVRTC=no-such-library.so)

if(NOT BUILD_SHARED_LIBS)
  cuexpr_test_program(static_owners_tests static_owners_test.cpp)
  cuexpr_wrap_cuda(static_owners_tests cudaGetDevice)
  cuexpr_add_test(embedding.static_owners static_owners_tests)
endif()
