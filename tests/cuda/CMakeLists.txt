cuexpr_test_program(jit_tests source_test.cpp)
cuexpr_add_test(jit jit_tests)

cuexpr_test_program(tiers_tests tiers_test.cpp)
target_link_libraries(tiers_tests PRIVATE CUDA::cudart_static)
cuexpr_add_test(tiers.gpu tiers_tests --test-suite=gpu)
cuexpr_add_test(tiers.without_nvrtc tiers_tests --test-suite=without_nvrtc --no-skip)
set_tests_properties(tiers.without_nvrtc PROPERTIES ENVIRONMENT CUEXPR_NVRTC=no-such-library.so)

add_executable(exit_while_compiling exit_while_compiling.cpp)
target_include_directories(exit_while_compiling PRIVATE ${PROJECT_SOURCE_DIR}/src ..)
target_link_libraries(exit_while_compiling PRIVATE cuexpr)
foreach(delay 0 3 20 80 400)
  foreach(case first.main first.other later.other)
    string(REPLACE . ";" words ${case})
    add_test(NAME jit.exit.${case}.${delay} COMMAND exit_while_compiling ${delay} ${words})
    set_tests_properties(jit.exit.${case}.${delay} PROPERTIES TIMEOUT 120)
  endforeach()
endforeach()

cuexpr_test_program(rounding_tests rounding_test.cpp)
cuexpr_add_test(cuda.rounding rounding_tests)

# The rest take the place of some of the library's kernels, and of the CUDA functions that it calls.
if(BUILD_SHARED_LIBS)
  return()
endif()

add_library(fake_nvrtc MODULE fake_nvrtc.cpp)
target_include_directories(fake_nvrtc PRIVATE ..)
target_include_directories(fake_nvrtc SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(fake_nvrtc PRIVATE ${CMAKE_DL_LIBS})

cuexpr_test_program(faults_tests
  compiler_faults_test.cpp faults.cpp faults_kernel.cu memory_faults_test.cpp)
add_dependencies(faults_tests fake_nvrtc)
target_link_libraries(faults_tests PRIVATE ${CMAKE_DL_LIBS})
cuexpr_wrap_cuda(faults_tests
  cudaFreeAsync cudaFreeHost cudaLibraryGetKernel cudaLibraryLoadData cudaLibraryUnload
  cudaMallocAsync cudaMallocFromPoolAsync cudaMallocHost cudaMemPoolCreate
  cudaStreamCreateWithFlags cudaStreamDestroy)
cuexpr_add_test(faults.gpu faults_tests)
cuexpr_add_test(faults.first_call.gpu faults_tests --test-suite=first_call --no-skip)
cuexpr_add_test(faults.loading faults_tests --test-suite=loading --no-skip)

cuexpr_test_program(unusable_card_tests unusable_card_test.cpp)
cuexpr_wrap_cuda(unusable_card_tests cudaDeviceGetAttribute cudaFuncGetAttributes)
cuexpr_add_test(unusable_card.gpu unusable_card_tests)

string(REGEX MATCHALL "[0-9]+" cards "${CMAKE_CUDA_ARCHITECTURES}")
if(cards)
  cuexpr_test_program(older_card_tests older_card_test.cpp
    ${PROJECT_SOURCE_DIR}/kernels/batch/batch_32.cu ${PROJECT_SOURCE_DIR}/kernels/switch/switch_32.cu)
  set_target_properties(older_card_tests PROPERTIES CUDA_ARCHITECTURES OFF)
  list(TRANSFORM cards PREPEND "-gencode=arch=compute_75,code=sm_")
  target_compile_options(older_card_tests PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:--fmad=false;${cards}>")
  cuexpr_wrap_cuda(older_card_tests cudaDeviceGetAttribute cudaLaunchKernel)
  cuexpr_add_test(older_card.gpu older_card_tests)
endif()
