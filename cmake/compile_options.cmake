# Flags for every target of this project. They don't reach a project that embeds it.

set(CMAKE_COMPILE_WARNING_AS_ERROR ${CUEXPR_WARNINGS_AS_ERRORS})

# Exact mode forbids a fused multiply-add that the formula didn't write.
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-ffp-contract=off>")
add_compile_options("$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall,-Wextra,-ffp-contract=off>")

# CMake 3.25 doesn't know nvcc's flag for C++20.
set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA_STANDARD 20)
set(CMAKE_CUDA_EXTENSIONS OFF)

# GCC 12 sees an overlap in almost any concatenation of strings (its bug 105329).
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Wno-restrict>)
endif()

# Assembling takes most of a kernel's build. A quick one leaves the kernels outside the library as
# PTX, and assembles most others without optimising them.
set(cuexpr_other_architectures ${CMAKE_CUDA_ARCHITECTURES})
set(cuexpr_quick_assembly "")
if(CUEXPR_QUICK_BUILD)
  set(cuexpr_quick_assembly -Xptxas=-O0,--suppress-stack-size-warning)
  list(TRANSFORM cuexpr_other_architectures REPLACE "^([0-9]+)$" "\\1-virtual")
endif()

# For the folders of samples and benchmarks. Unoptimised, a kernel that makes virtual calls has a
# stack of unknown size.
function(cuexpr_build_samples_quickly)
  if(CUEXPR_QUICK_BUILD)
    add_compile_options(
      "$<IF:$<COMPILE_LANGUAGE:CUDA>,-Xcompiler=-O0;-Ofc=max;-Xptxas=--suppress-stack-size-warning,-O0>")
    set(CMAKE_CUDA_ARCHITECTURES ${cuexpr_other_architectures} PARENT_SCOPE)
  endif()
endfunction()
