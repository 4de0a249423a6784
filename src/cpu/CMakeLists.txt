target_sources(cuexpr PRIVATE blocks.cpp)

# Setting errno would keep sqrt out of vector registers. -O2 vectorises these loops as well as -O3,
# and halves the time that the 900 cases of the switch take to build.
set_source_files_properties(blocks.cpp TARGET_DIRECTORY cuexpr
  PROPERTIES COMPILE_OPTIONS "-fno-math-errno;$<$<CONFIG:Release>:-O2>")
