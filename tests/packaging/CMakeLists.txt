# The tests build their own copies. This one gives the linter the file's flags.
add_executable(packaging_consumer consumer/main.cpp)
set_target_properties(packaging_consumer PROPERTIES CXX_STANDARD 17)
target_link_libraries(packaging_consumer PRIVATE cuexpr::cuexpr)

find_package(Git QUIET)
string(REPLACE " Multi-Config" "" generator "${CMAKE_GENERATOR}")
set(has_sleef OFF)
if(CUEXPR_LINKS_SLEEF)
  set(has_sleef ON)
endif()
configure_file(settings.cmake.in settings.cmake @ONLY)
cuexpr_extract_examples(docs/embedding.md cmake getting.cmake)
cuexpr_extract_examples(docs/python.md sh installing.sh)

set(ways add_subdirectory fetch_content)
if(CUEXPR_INSTALL)
  list(APPEND ways find_package)
endif()
foreach(way IN LISTS ways)
  add_test(NAME packaging.${way}
    COMMAND ${CMAKE_COMMAND} -DWAY=${way} -DCONFIG=$<CONFIG>
            -DSETTINGS=${CMAKE_CURRENT_BINARY_DIR}/settings.cmake
            -P ${CMAKE_CURRENT_SOURCE_DIR}/consume.cmake)
  set_tests_properties(packaging.${way} PROPERTIES LABELS packaging)
endforeach()

# These build the library again, on every core.
set_tests_properties(packaging.add_subdirectory packaging.fetch_content PROPERTIES RUN_SERIAL ON)
set_tests_properties(packaging.fetch_content PROPERTIES
  SKIP_REGULAR_EXPRESSION "Skipped for want of a git checkout")

if(CUEXPR_BUILD_PYTHON)
  foreach(way wheel git)
    add_test(NAME packaging.pip_${way}
      COMMAND ${CMAKE_COMMAND} -DWAY=${way} -DSETTINGS=${CMAKE_CURRENT_BINARY_DIR}/settings.cmake
              -P ${CMAKE_CURRENT_SOURCE_DIR}/pip_install.cmake)
    set_tests_properties(packaging.pip_${way} PROPERTIES LABELS packaging
      SKIP_REGULAR_EXPRESSION "Skipped for want of a git checkout")
  endforeach()
endif()
