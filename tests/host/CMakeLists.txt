cuexpr_test_program(host_tests cpu_quota_test.cpp packing_test.cpp partials_test.cpp
  pieces_test.cpp plan_test.cpp threads_test.cpp)
cuexpr_add_test(host host_tests)
