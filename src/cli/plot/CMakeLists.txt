# The drawing behind `cuexpr plot`: axes, curves and heat maps, rendered by Cairo.

# Cairo ships no CMake package. Finding its two files directly spares users pkg-config.
find_path(CUEXPR_CAIRO_INCLUDE_DIR cairo.h PATH_SUFFIXES cairo REQUIRED)
find_library(CUEXPR_CAIRO_LIBRARY cairo REQUIRED)

add_library(cuexpr_plot STATIC
  axis.cpp
  canvas.cpp
  colour.cpp
  curves.cpp
  frame.cpp
  heat_map.cpp
  limits.cpp
  text.cpp)
target_include_directories(cuexpr_plot PUBLIC ${PROJECT_SOURCE_DIR}/src)
target_include_directories(cuexpr_plot SYSTEM PUBLIC ${CUEXPR_CAIRO_INCLUDE_DIR})
target_link_libraries(cuexpr_plot PUBLIC ${CUEXPR_CAIRO_LIBRARY} PRIVATE cuexpr fmt::fmt)

# Both shorten the first build, and a picture takes milliseconds to draw either way.
set_target_properties(cuexpr_plot PROPERTIES UNITY_BUILD ${CUEXPR_UNITY_BUILD} UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(cuexpr_plot PRIVATE $<$<CONFIG:Release>:-O1>)
