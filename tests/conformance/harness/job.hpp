// One call of a formula, described apart from where it runs.
#pragma once

#include <cuexpr/options.hpp>

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "conformance/harness/backends.hpp"
#include "conformance/reference/evaluator.hpp"

namespace cuexpr::conformance {

/// An output array.
struct Request {
  std::string name{};            ///< Empty for the last statement.
  std::optional<DType> dtype{};  ///< By default the result's own.
  std::size_t offset = 0;        ///< Elements between a 16-byte boundary and the array.
  std::string overwrites{};      ///< An input of the same type whose memory this is.
};

struct Job {
  std::string formula{};
  std::vector<Argument> inputs{};
  std::vector<Request> outputs{Request{}};
  FormulaOptions options{};
  /// If set, the input arrays' values are repeated or cut to this length.
  std::optional<std::size_t> rows{};
  /// For failure messages: a seed, or a line of a file.
  std::string origin{};
};

struct Result {
  DType own_dtype;  ///< What `Formula::result` says.
  DType dtype;      ///< The output array's.
  Shape shape;
  std::vector<Number> values{};
};

/// The value of a weak input.
Scalar scalar_of(const Argument& input);

/// Runs `job` and lets the library's errors through. It fails the test if the call writes beside
/// its outputs, writes before an error, runs elsewhere than asked, or on a GPU differs in any bit
/// from the switch interpreter.
std::vector<Result> run(const Backend& backend, const Job& job);

}  // namespace cuexpr::conformance
