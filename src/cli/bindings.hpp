// NAME=SOURCE on the command line.
#pragma once

#include "cli/files/host_array.hpp"

#include <cuexpr/dtype.hpp>
#include <cuexpr/scalar.hpp>

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

namespace cuexpr::cli {

/// A .npy file, or with a key one inside a .npz file.
struct NpyFile {
  std::string path;
  std::optional<std::string> key{};
};

/// `count` evenly spaced values, both ends included.
struct Range {
  double start = 0;
  double stop = 0;
  std::int64_t count = 0;
};

/// A DType stands for any array of that type.
using BoundValue = std::variant<Scalar, NpyFile, Range, DType>;

struct Binding {
  std::string name;
  BoundValue source;
};

/// Parses NAME=SOURCE words, opening no file. Throws Error for a bad word or a repeated name.
std::vector<Binding> parse_bindings(const std::vector<std::string>& words);

/// The same values, bit for bit, as numpy.linspace gives from index `first` on.
void fill_range(const Range& range, std::int64_t first, std::span<double> values);

/// All the values, in scratch space if they are many, and then axes of length 1.
io::HostArray range_values(const Range& range, std::size_t later_axes);

}  // namespace cuexpr::cli
