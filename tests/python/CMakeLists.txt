# A test for each file, so that CTest can run them side by side.
file(GLOB_RECURSE test_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} test_*.py)
foreach(file IN LISTS test_files)
  string(REGEX REPLACE "^.*test_(.*)\\.py$" "python.\\1" name ${file})
  add_test(NAME ${name}
    COMMAND ${Python_EXECUTABLE} -m pytest -q -rs -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/${file})
  set_tests_properties(${name} PROPERTIES LABELS python
    ENVIRONMENT_MODIFICATION PYTHONPATH=path_list_prepend:${PROJECT_BINARY_DIR}/python
    # pytest's status when the whole file skipped itself, for want of a library.
    SKIP_RETURN_CODE 5)
  if(CUEXPR_BUILD_CLI)
    set_tests_properties(${name} PROPERTIES ENVIRONMENT CUEXPR_COMMAND=$<TARGET_FILE:cuexpr_cli>)
  endif()
endforeach()
