# One suite for every back end. reference/ is an evaluator that shares no code with the library,
# harness/ runs a formula on a back end and compares, and each file here is an area of the tests.
#
#   ctest -R conformance.cpu      or      conformance_tests --subcase=cpu --test-suite=layout
#
# CUEXPR_SEED picks the random formulas and values, and CUEXPR_RANDOM_SCALE multiplies their number.
add_library(conformance_harness STATIC
  reference/evaluator.cpp
  reference/exact_operations.cpp
  reference/masked.cpp
  reference/maths_operations.cpp
  reference/number.cpp
  reference/operations.cpp
  reference/range.cpp
  reference/reductions.cpp
  reference/tree.cpp
  reference/true_integers.cpp
  reference/types.cpp
  harness/array_generator.cpp
  harness/array_job.cpp
  harness/backends.cpp
  harness/check.cpp
  harness/failures.cpp
  harness/generated_source.cpp
  harness/generator.cpp
  harness/job.cpp
  harness/language_generator.cpp
  harness/language_job.cpp
  harness/layout.cpp
  harness/memory.cpp
  harness/random.cpp
  harness/values.cpp)
target_include_directories(conformance_harness PRIVATE ${PROJECT_SOURCE_DIR}/src ..)
target_link_libraries(conformance_harness PRIVATE cuexpr doctest::doctest fmt::fmt)
set_target_properties(conformance_harness PROPERTIES UNITY_BUILD ${CUEXPR_UNITY_BUILD} UNITY_BUILD_BATCH_SIZE 0)
# The reference does much of the work. More optimisation costs more to compile than it saves.
target_compile_options(conformance_harness PRIVATE -O1)

cuexpr_test_program(conformance_tests
  agreement_test.cpp
  cases_test.cpp
  corpus_test.cpp
  derivatives_test.cpp
  fast_test.cpp
  huge_test.cpp
  integers_test.cpp
  layout_test.cpp
  lines_test.cpp
  long_reductions_test.cpp
  nan_signs_test.cpp
  operations_test.cpp
  promotion_test.cpp
  prospero_test.cpp
  random_test.cpp
  reductions_test.cpp
  scalars_test.cpp
  shapes_test.cpp
  umath_test.cpp)
find_package(nlohmann_json 3.11 REQUIRED)
target_link_libraries(conformance_tests PRIVATE conformance_harness nlohmann_json::nlohmann_json)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS harness/backends.cpp)
file(STRINGS harness/backends.cpp backends REGEX "Backend{.name = ")
list(TRANSFORM backends REPLACE ".*\"(.*)\".*" "\\1")

if(CUEXPR_CUDA)
  target_compile_definitions(conformance_harness PUBLIC CUEXPR_HAS_CUDA)
  target_link_libraries(conformance_harness PUBLIC CUDA::cudart_static)
else()
  list(REMOVE_ITEM backends nvrtc)
endif()

foreach(backend IN LISTS backends)
  set(areas cases operations promotion scalars integers random spills layout shapes reductions lines corpus
    umath fast derivatives)
  if(NOT backend MATCHES "cpu|nvrtc")
    list(APPEND areas huge)
  endif()
  foreach(area IN LISTS areas)
    cuexpr_add_test(conformance.${backend}.${area} conformance_tests
      --subcase=${backend} --test-suite=${area})
  endforeach()
endforeach()
cuexpr_add_test(conformance.agreement.cpu conformance_tests --test-suite=agreement --subcase=cpu)
if(CUEXPR_CUDA)
  cuexpr_add_test(conformance.agreement.gpu conformance_tests --test-suite=agreement --subcase=gpu)
endif()
