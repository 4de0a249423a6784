target_sources(cuexpr PRIVATE device_buffer.cpp exiting.cpp)
if(CUEXPR_BATCH)
  target_sources(cuexpr PRIVATE bundles.cpp)
endif()

if(NOT CUEXPR_CUDA)
  target_sources(cuexpr PRIVATE absent.cpp)
  return()
endif()

target_sources(cuexpr PRIVATE
  api.cpp dispatch.cpp interpreter.cpp lanes.cpp launching.cpp reducing.cpp routes.cpp shuttle.cpp
  staging.cpp tiling.cpp working_memory.cpp
  jit/kernel.cpp jit/kernel_cache.cpp jit/nvrtc.cpp jit/payoff.cpp jit/source.cpp jit/tiers.cpp
  jit/worker.cpp)
if(CUEXPR_BATCH)
  target_sources(cuexpr PRIVATE member_code.cpp)
endif()
if(NOT CUEXPR_COMPARISON_STRATEGIES)
  target_sources(cuexpr PRIVATE no_comparisons.cpp)
endif()
target_link_libraries(cuexpr PRIVATE CUDA::cudart_static ${CMAKE_DL_LIBS})

# Generated kernels include the same definitions that the interpreter is built from. They are
# embedded when CMake configures, so that the linter finds them without a build.
set(jit_headers fast_math folding mapping math portability special_functions storage)
list(TRANSFORM jit_headers REPLACE ".+" "include/cuexpr/detail/\\0.hpp")
foreach(path IN LISTS jit_headers ITEMS
    include/cuexpr/detail/warp_fold.cuh kernels/jit_frame.cuh kernels/jit_mapped_frame.cuh)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${path})
  file(READ ${PROJECT_SOURCE_DIR}/${path} text)
  string(REGEX REPLACE "^include/" "" name ${path})
  string(APPEND names "\"${name}\",\n")
  string(APPEND texts "R\"embedded(${text})embedded\",\n")
endforeach()
file(CONFIGURE OUTPUT jit_headers.hpp @ONLY CONTENT [[
#pragma once
constexpr const char* header_names[] = {@names@};
constexpr const char* header_texts[] = {@texts@};
]])
target_include_directories(cuexpr PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
