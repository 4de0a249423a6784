find_package(PNG REQUIRED)

cuexpr_test_program(plot_tests command_test.cpp scales_test.cpp)
target_link_libraries(plot_tests PRIVATE cuexpr_plot PNG::PNG)
target_compile_definitions(plot_tests PRIVATE CUEXPR_COMMAND_FOLDER="$<TARGET_FILE_DIR:cuexpr_cli>")
add_dependencies(plot_tests cuexpr_cli)
cuexpr_add_test(plot plot_tests)
