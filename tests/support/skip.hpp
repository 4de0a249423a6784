// doctest can only skip a test before the run starts. This lets a running test skip itself.
#pragma once

#include <string_view>

namespace cuexpr::testing {

/// Prints why the current test cannot run. Unless a check fails, the program then exits with the
/// status that CTest shows as "Skipped". The caller returns from its test.
void report_skip(std::string_view reason);

}  // namespace cuexpr::testing
