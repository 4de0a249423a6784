find_package(PNG 1.6 REQUIRED)

add_library(cuexpr_plot STATIC
  axis.cpp
  canvas.cpp
  colour.cpp
  curves.cpp
  frame.cpp
  glyphs.cpp
  heat_map.cpp
  limits.cpp
  text.cpp)
target_include_directories(cuexpr_plot PUBLIC ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(cuexpr_plot PRIVATE PNG::PNG fmt::fmt)

# Both shorten the first build, and a picture takes milliseconds to draw either way.
set_target_properties(cuexpr_plot PROPERTIES UNITY_BUILD ${CUEXPR_UNITY_BUILD} UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(cuexpr_plot PRIVATE $<$<CONFIG:Release>:-O1>)
