target_sources(cuexpr PRIVATE blocks.cpp)

# Setting errno would keep sqrt out of vector registers.
set_source_files_properties(blocks.cpp TARGET_DIRECTORY cuexpr PROPERTIES COMPILE_OPTIONS -fno-math-errno)
