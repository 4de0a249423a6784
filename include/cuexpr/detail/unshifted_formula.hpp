// A formula without its shifts, for front ends that hold their arrays in blocks. It reads further
// inputs in their place, which the front end makes, and can then be evaluated a block at a time.
#pragma once

#include <cuexpr/formula.hpp>

#include <cstdint>
#include <string>
#include <vector>

namespace cuexpr::detail {

/// Another input, as `numpy.roll` moves it.
struct RolledInput {
  std::string name;
  std::string source;
  std::vector<std::int64_t> offsets;  ///< Along its last axes, the very last first.
};

/// Bools that are `first` along their first axis up to `change`, and the opposite from there on.
struct EdgeInput {
  std::string name;
  Shape shape;
  bool first = false;
  std::int64_t change = 0;
};

struct UnshiftedFormula {
  /// Of the arrays among `inputs` only the shapes matter.
  UnshiftedFormula(Formula shifting, const Inputs& inputs, const std::vector<std::string>& outputs);

  Formula formula;
  std::vector<RolledInput> rolled;
  std::vector<EdgeInput> edges;
};

}  // namespace cuexpr::detail
