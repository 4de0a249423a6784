// Spares a small call on GPU arrays its planning when it comes again, as in a loop over time steps.
#pragma once

#include <cuexpr/cuexpr.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

namespace cuexpr::python {

/// One formula's last few small calls that were interpreted. It needs the GIL.
class Repeats {
 public:
  /// As the `run` of calls.hpp. A call with the same addresses, layouts and scalars as one of those
  /// is bound. `gpu` is where the arrays are, if any is on one.
  void run(const Formula& formula, const Inputs& inputs, ArrayView output, std::optional<int> gpu,
           CallOptions options);

 private:
  struct Call {
    std::vector<std::int64_t> key;
    bool has_come_again = false;
    /// Null if it would have resources, which tie it to a stream and to one thread at a time.
    std::shared_ptr<const BoundCall> bound{};
  };

  /// Buffers may take turns, and so may the blocks that a memory pool gives for the result.
  std::array<Call, 4> calls_;
  std::size_t oldest_ = 0;
};

}  // namespace cuexpr::python
