// Many small fits on the CPU.
#pragma once

#include "backend/fitting.hpp"
#include "backend/host/progress.hpp"

namespace cuexpr::cpu {

/// Each fit's points must be side by side. It adds each fit that ends to `progress`.
void run_fits(const backend::ManyFits& fits, int threads, host::Progress& progress);

}  // namespace cuexpr::cpu
