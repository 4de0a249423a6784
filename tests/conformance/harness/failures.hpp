// Failure messages that are enough to debug from, and few enough to read.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "conformance/harness/job.hpp"

namespace cuexpr::conformance {

/// Fails the test, and describes the job, or just the part of it that `output` needs.
void report_failure(const Job& job, std::string_view problem, const std::string& output = {});

/// Checks each row of `result` against `expected`, which repeats if it is shorter. `authority` is
/// where the expected values come from.
void compare_rows(const Job& job, const std::string& output, const Result& result,
                  const std::vector<Range>& expected, std::string_view authority);

/// Gives the next test its own allowance of messages.
void reset_failure_count();

}  // namespace cuexpr::conformance
