#pragma once

#include <memory>
#include <span>

#include "compiler/batch_arguments.hpp"

namespace cuexpr::cuda {

/// Programs' programs, in the memory of a GPU. They hold no address, so they serve many calls.
class UploadedBatch;

/// To the current GPU. It suits about `rows` rows best, and is ready for any stream on return.
std::shared_ptr<UploadedBatch> upload_batch(std::span<const compiler::BatchProgram> entries,
                                           std::int64_t rows, int threads);

/// Queues one launch for each machine that the entries use.
void run_batch(UploadedBatch& code, const compiler::BatchArguments& arguments,
                 const CallOptions& options);

}  // namespace cuexpr::cuda
