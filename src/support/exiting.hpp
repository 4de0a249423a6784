// Tells when the process has begun to exit, after which a GPU's runtime may already be gone.
#pragma once

namespace cuexpr::support {

/// Whether `main` has returned, or has called `exit`.
bool is_exiting() noexcept;

/// Runs `action` just before that, while other libraries still work. There is room for a few.
void at_main_exit(void (*action)());

}  // namespace cuexpr::support
