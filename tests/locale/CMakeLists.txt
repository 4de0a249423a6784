find_program(CUEXPR_LOCALEDEF localedef)
if(NOT CUEXPR_LOCALEDEF OR NOT EXISTS /usr/share/i18n/locales/de_DE)
  message(STATUS "cuexpr: the locale tests need localedef and the package locales")
  return()
endif()

# A program that links this runs in a German locale.
add_custom_command(OUTPUT de_DE.UTF-8/LC_NUMERIC
  COMMAND ${CUEXPR_LOCALEDEF} -i de_DE -f UTF-8 ${CMAKE_CURRENT_BINARY_DIR}/de_DE.UTF-8)
add_library(german_locale OBJECT german.cpp de_DE.UTF-8/LC_NUMERIC)
target_compile_definitions(german_locale PRIVATE CUEXPR_LOCALES="${CMAKE_CURRENT_BINARY_DIR}")

cuexpr_test_program(locale_tests formulas_test.cpp)
target_link_libraries(locale_tests PRIVATE german_locale)
cuexpr_add_test(locale locale_tests)

if(CUEXPR_BUILD_CLI)
  add_executable(cuexpr_in_german $<TARGET_OBJECTS:cuexpr_cli>)
  target_link_libraries(cuexpr_in_german PRIVATE german_locale cuexpr cuexpr_io cuexpr_plot fmt::fmt)
  set_target_properties(cuexpr_in_german PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  add_dependencies(cuexpr_in_german cuexpr_cli)

  target_sources(locale_tests PRIVATE command_test.cpp)
  target_compile_definitions(locale_tests PRIVATE
    CUEXPR_COMMAND_FOLDER="$<TARGET_FILE_DIR:cuexpr_cli>")
  add_dependencies(locale_tests cuexpr_in_german)
endif()
