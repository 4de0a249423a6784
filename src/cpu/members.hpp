#pragma once

#include <span>

#include "compiler/members.hpp"
#include "host/progress.hpp"

namespace cuexpr::cpu {

/// Uses at most `threads` threads, which is 1 or more.
void run_members(std::span<const compiler::Member> members,
                 const compiler::MemberArguments& arguments, int threads, host::Progress& progress);

}  // namespace cuexpr::cpu
