cuexpr_test_program(syntax_tests
  diagnostics_test.cpp
  lexer_test.cpp
  limits_test.cpp
  names_test.cpp
  parser_test.cpp
  reading.cpp
)
cuexpr_add_test(syntax syntax_tests)
