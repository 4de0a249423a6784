# Builds the examples of docs/embedding.md, so that the page cannot drift from the headers. They go
# into one file, in order, because nvcc would otherwise compile the interpreter again for each.
set(page ${PROJECT_SOURCE_DIR}/docs/embedding.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page})

# No list is used, since CMake would split the code at its semicolons.
file(READ ${page} rest)
set(examples "")
while(rest MATCHES "\n```(cpp|cuda)\n(.*)")
  set(rest "${CMAKE_MATCH_2}")
  string(FIND "${rest}" "\n```" length)
  string(SUBSTRING "${rest}" 0 ${length} example)
  string(APPEND examples "${example}\n\n")
endwhile()
if(examples STREQUAL "")
  message(FATAL_ERROR "${page} has no examples")
endif()

# The source keeps its date when only the prose changes.
set(source ${CMAKE_CURRENT_BINARY_DIR}/embedding.cu)
file(WRITE ${source}.new "${examples}")
file(COPY_FILE ${source}.new ${source} ONLY_IF_DIFFERENT)

add_library(cuexpr_embedding_examples OBJECT ${source})
target_link_libraries(cuexpr_embedding_examples PRIVATE cuexpr::cuexpr)
set_target_properties(cuexpr_embedding_examples PROPERTIES CUDA_STANDARD 17)
