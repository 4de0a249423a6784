# This calls nothing of CUDA, so a build without it can run its tests under the sanitizers.
cuexpr_add_sources(cuda batch/bundles.cpp)
if(NOT CUEXPR_CUDA)
  return()
endif()

cuexpr_add_sources(cuda
  cuda_backend.cpp dispatch.cpp fusion.cpp plans.cpp reducing.cpp
  device/events.cpp device/launching.cpp device/resources.cpp device/runtime.cpp device/tiling.cpp
  interpreter/interpreter.cpp
  jit/kernel.cpp jit/kernel_cache.cpp jit/line_layout.cpp jit/line_source.cpp jit/nvrtc.cpp
  jit/payoff.cpp jit/source.cpp jit/statements.cpp jit/tiers.cpp jit/worker.cpp
  staging/buffers.cpp staging/copy_plan.cpp staging/staging.cpp staging/worker.cpp
  batch/batch_code.cpp)
cuexpr_add_sources(specialise jit/fits.cpp
  specialise/function_source.cpp specialise/launches.cpp specialise/pasting.cpp specialise/ptx.cpp)
target_compile_definitions(cuexpr PRIVATE CUEXPR_HAS_CUDA)
target_link_libraries(cuexpr PRIVATE CUDA::cudart_static ${CMAKE_DL_LIBS})

# Generated kernels include the same definitions that the interpreter is built from. They are
# embedded when CMake configures, so that the linter finds them without a build.
foreach(name
    detail/embed/site_cell.cuh detail/fit/factor.hpp detail/fit/marquardt.hpp
    kernels/jit/fit_frame.cuh kernels/jit/fit_job.hpp
    detail/ops/fast_math.hpp detail/ops/folding.hpp detail/ops/functions.hpp detail/ops/math.hpp
    detail/ops/portability.hpp detail/ops/special.hpp detail/ops/storage.hpp detail/vm/mapping.hpp
    kernels/common/warp_fold.cuh kernels/common/warp_records.cuh
    kernels/jit/frame.cuh kernels/jit/mapped_frame.cuh kernels/jit/transposed_frame.cuh
    kernels/jit/line_access.hpp kernels/jit/line_folds.cuh kernels/jit/line_frame.cuh
    kernels/jit/line_seat.cuh kernels/jit/line_transfers.cuh kernels/jit/pasted.cuh
    kernels/jit/stencil_frame.cuh)
  set(path include/cuexpr/${name})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${path})
  file(READ ${PROJECT_SOURCE_DIR}/${path} text)
  string(APPEND names "\"cuexpr/${name}\",\n")
  string(APPEND texts "R\"embedded(${text})embedded\",\n")
endforeach()
file(CONFIGURE OUTPUT jit_headers.hpp @ONLY CONTENT [[
#pragma once
constexpr const char* header_names[] = {@names@};
constexpr const char* header_texts[] = {@texts@};
]])
target_include_directories(cuexpr PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
