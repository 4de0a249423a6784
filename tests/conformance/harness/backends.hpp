#pragma once

#include <cuexpr/array_view.hpp>
#include <cuexpr/options.hpp>

#include <cstddef>
#include <functional>
#include <optional>

#include "conformance/reference/range.hpp"

namespace cuexpr::conformance {

struct Backend {
  const char* name;
  /// The GPU's strategy, or none for the CPU.
  std::optional<Dispatch> dispatch;
  /// The part of each long series of formulas that it runs: less where each one is compiled.
  double share = 1;
  /// Whether each formula's generated source also goes through NVRTC, which needs no GPU.
  bool compiles_source = false;

  [[nodiscard]] Place place() const { return dispatch ? Place::Device : Place::Host; }
  [[nodiscard]] MathsLibrary library() const {
    return dispatch ? MathsLibrary::Cuda : MathsLibrary::Glibc;
  }
  [[nodiscard]] CallOptions options() const;
  /// Whether the formula at `index` of a series is in this back end's seeded sample, or else in
  /// the shard, if there is one.
  [[nodiscard]] bool takes(std::size_t index) const;
};

/// With CUEXPR_SHARD=K/N, only the Kth of every N is, so that N processes can share a whole series.
bool is_in_shard(std::size_t index);

/// Runs `test` in one subcase for each back end, so `--subcase=cpu` picks one.
void for_each_backend(const std::function<void(const Backend&)>& test);

}  // namespace cuexpr::conformance
