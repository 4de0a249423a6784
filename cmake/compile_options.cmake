# Flags for every target of this project. They don't reach a project that embeds it.

set(CMAKE_COMPILE_WARNING_AS_ERROR ${CUEXPR_WARNINGS_AS_ERRORS})

# Exact mode forbids a fused multiply-add that the formula didn't write.
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-ffp-contract=off>")

# CMake 3.25 doesn't know that nvcc speaks C++20.
add_compile_options("$<$<COMPILE_LANGUAGE:CUDA>:-std=c++20;-Xcompiler=-Wall,-Wextra,-ffp-contract=off>")
