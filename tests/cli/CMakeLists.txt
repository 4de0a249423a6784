cuexpr_test_program(cli_tests
  commands_test.cpp fit_test.cpp inputs_test.cpp outputs_test.cpp overwriting_test.cpp
  saved_tables_test.cpp table_forms_test.cpp tables_test.cpp totals_test.cpp usage_test.cpp)
target_compile_definitions(cli_tests PRIVATE CUEXPR_COMMAND_FOLDER="$<TARGET_FILE_DIR:cuexpr_cli>")
add_dependencies(cli_tests cuexpr_cli)
cuexpr_add_test(cli cli_tests --test-suite-exclude=gpu)
cuexpr_add_test(cli.gpu cli_tests --test-suite=gpu)
