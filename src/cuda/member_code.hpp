#pragma once

#include <memory>
#include <span>

#include "compiler/members.hpp"

namespace cuexpr::cuda {

/// Members' programs, in the memory of a GPU. They hold no address, so they serve many calls.
class MemberCode;

/// To the current GPU. It suits about `rows` rows best, and is ready for any stream on return.
std::shared_ptr<MemberCode> upload_members(std::span<const compiler::Member> members,
                                           std::int64_t rows, int threads);

/// Queues one launch for each machine that the members use.
void run_members(MemberCode& code, const compiler::MemberArguments& arguments,
                 const CallOptions& options);

}  // namespace cuexpr::cuda
