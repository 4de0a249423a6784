# Turns CUDA on when the toolkit is installed, and chooses the GPU architecture.

if(NOT DEFINED CUEXPR_CUDA OR CUEXPR_CUDA)
  if(NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
    find_program(CUEXPR_NVCC nvcc PATHS ENV CUDA_PATH /usr/local/cuda PATH_SUFFIXES bin)
    if(CUEXPR_NVCC)
      set(CMAKE_CUDA_COMPILER ${CUEXPR_NVCC} CACHE FILEPATH "CUDA compiler" FORCE)
    endif()
  endif()
endif()
if(CMAKE_CUDA_COMPILER OR DEFINED ENV{CUDACXX})
  set(toolkit_found ON)
else()
  set(toolkit_found OFF)
endif()
option(CUEXPR_CUDA "Build the GPU back ends" ${toolkit_found})

if(NOT CUEXPR_CUDA)
  message(STATUS "cuexpr: building without CUDA; formulas will run on the CPU")
  return()
endif()

if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  # CMake's own `native` is an error on a machine without a GPU.
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                  OUTPUT_VARIABLE capabilities RESULT_VARIABLE query_failed ERROR_QUIET)
  string(REGEX MATCHALL "[0-9]+\\.[0-9]" architectures "${capabilities}")
  if(query_failed OR NOT architectures)
    set(architectures 90)
  endif()
  string(REPLACE "." "" architectures "${architectures}")
  list(REMOVE_DUPLICATES architectures)
  set(CMAKE_CUDA_ARCHITECTURES ${architectures} CACHE STRING "GPU architectures, each with PTX")
endif()

set(CMAKE_CUDA_RUNTIME_LIBRARY Static)
enable_language(CUDA)
find_package(CUDAToolkit 13 REQUIRED)
message(STATUS "cuexpr: CUDA ${CUDAToolkit_VERSION}, architectures ${CMAKE_CUDA_ARCHITECTURES}")
