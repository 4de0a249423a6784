// Keeps a batch's code in the memory of a GPU, and launches it.
#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "backend/backend.hpp"

namespace cuexpr::cuda {

/// Uploads to the current GPU. The result is ready for any stream.
std::unique_ptr<backend::PreparedBatch> upload_batch(
    std::span<const compiler::BatchProgram> entries, std::int64_t rows, int threads);

}  // namespace cuexpr::cuda
