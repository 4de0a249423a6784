# Writes a page's blocks in these languages to one file, in order.
function(cuexpr_extract_examples page languages file)
  set(page ${PROJECT_SOURCE_DIR}/${page})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page})

  # No list is used, since CMake would split the code at its semicolons.
  file(READ ${page} rest)
  set(examples "")
  while(rest MATCHES "\n```(${languages})\n(.*)")
    set(rest "${CMAKE_MATCH_2}")
    string(FIND "${rest}" "\n```" length)
    string(SUBSTRING "${rest}" 0 ${length} example)
    string(APPEND examples "${example}\n")
  endwhile()
  if(examples STREQUAL "")
    message(FATAL_ERROR "${page} has no examples")
  endif()

  # The file keeps its date when only the prose changes.
  set(file ${CMAKE_CURRENT_BINARY_DIR}/${file})
  file(WRITE ${file}.new "${examples}")
  file(COPY_FILE ${file}.new ${file} ONLY_IF_DIFFERENT)
endfunction()
