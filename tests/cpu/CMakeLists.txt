cuexpr_test_program(cpu_tests blocks_test.cpp maths_test.cpp)
cuexpr_add_test(cpu cpu_tests)

# Every other test uses the widest instructions that the machine has. These try the narrower ones.
foreach(cap baseline avx2)
  cuexpr_add_test(cpu.${cap} cpu_tests)
  cuexpr_add_test(cpu.${cap}.conformance conformance_tests
    --subcase=cpu --test-suite=operations,random,reductions)
  set_tests_properties(cpu.${cap} cpu.${cap}.conformance
    PROPERTIES ENVIRONMENT CUEXPR_INSTRUCTION_SET=${cap})
endforeach()
