cuexpr_build_samples_quickly()

function(cuexpr_add_sample source)
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE cuexpr::cuexpr)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endfunction()

cuexpr_add_sample(quickstart.cpp)
if(CUEXPR_CUDA)
  cuexpr_add_sample(ode_ensemble.cu)
  cuexpr_add_sample(stiff_ode.cu)
  cuexpr_specialise(ode_ensemble)
  cuexpr_specialise(stiff_ode)
  cuexpr_add_sample(custom_function.cu)
  cuexpr_add_sample(thrust_transform.cu)

  add_subdirectory(dispatch_compare)
  add_executable(polymorphism polymorphism.cu)
  set_target_properties(dispatch_compare polymorphism PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endif()

if(NOT CUEXPR_BUILD_TESTS)
  return()
endif()

# A sample checks its own results, so running it is the test.
function(cuexpr_add_sample_test name sample)
  add_test(NAME ${name} COMMAND ${CMAKE_COMMAND} "-DCOMMAND=$<TARGET_FILE:${sample}>;${ARGN}"
                                -P ${CMAKE_CURRENT_SOURCE_DIR}/run_sample.cmake)
  set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION "Skipped for want of a GPU")
endfunction()

cuexpr_add_sample_test(sample_quickstart quickstart)
if(NOT CUEXPR_CUDA)
  return()
endif()

cuexpr_add_sample_test(sample_ode_ensemble ode_ensemble)
cuexpr_add_sample_test(sample_ode_ensemble_file ode_ensemble
  1003 ${CMAKE_CURRENT_SOURCE_DIR}/van_der_pol.txt)
cuexpr_add_sample_test(sample_stiff_ode stiff_ode)
cuexpr_add_sample_test(sample_custom_function custom_function)
cuexpr_add_sample_test(sample_thrust_transform thrust_transform)
cuexpr_add_sample_test(sample_polymorphism polymorphism 100003)
cuexpr_add_sample_test(sample_dispatch_suite dispatch_compare
  --rows 100004 --csv suite.csv --svg suite.svg)
cuexpr_add_sample_test(sample_dispatch_formula dispatch_compare
  "where(price < cost, int32(1000*price) % 7, int32(100*lgamma(cost)) + (price > 0.5))"
  --rows 100003)

# Mistakes are reported before a GPU is looked for.
add_test(NAME sample_dispatch_bad_usage COMMAND dispatch_compare --rows many)
add_test(NAME sample_dispatch_bad_formula COMMAND dispatch_compare "sine(x)")
set_tests_properties(sample_dispatch_bad_usage PROPERTIES
  PASS_REGULAR_EXPRESSION "error: --rows: .*many")
set_tests_properties(sample_dispatch_bad_formula PROPERTIES
  PASS_REGULAR_EXPRESSION "error: .*unknown function")
