#pragma once

#include <future>
#include <memory>

#include "backend/cuda/jit/worker.hpp"

namespace cuexpr::testing {

/// Returns when the compiles that have been requested so far have ended.
inline void wait_for_background() {
  const auto done = std::make_shared<std::promise<void>>();
  cuda::jit::run_in_background([done](const std::stop_token&) { done->set_value(); });
  done->get_future().wait();
}

}  // namespace cuexpr::testing
