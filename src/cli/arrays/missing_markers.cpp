#include "cli/arrays/missing_markers.hpp"

#include "cli/files/scratch.hpp"
#include "cli/number.hpp"

#include <cuexpr/error.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace cuexpr::cli {

std::optional<Formula> test_for_markers(const std::vector<std::string>& numbers) {
  if (numbers.empty()) return std::nullopt;
  std::string text = "false";
  FormulaOptions options;
  for (const std::string& word : numbers) {
    const std::optional<Scalar> number = parse_number(word);
    if (!number) {
      throw Error(ErrorKind::Argument,
                  fmt::format("for arrays, --missing takes a number, not '{}'", word));
    }
    const std::string name = fmt::format("marker{}", options.constants.size());
    options.constants.emplace(name, *number);
    const auto* real = std::get_if<double>(&number->value());
    text += real != nullptr && std::isnan(*real) ? " or isnan(x)" : " or x == " + name;
  }
  return Formula{text, options};
}

std::optional<io::HostArray> find_markers(const Formula& test, const ArrayView& array) {
  io::HostArray mask = io::scratch_array(DType::Bool, array.shape());
  bool* const flags = io::writable_data<bool>(mask);
  Strides strides = array.strides();
  for (std::int64_t& stride : strides) stride /= static_cast<std::int64_t>(size_of(array.dtype()));
  mask.view = ArrayView{flags, array.shape(), Place::Host, strides};
  test.evaluate({{"x", array}}, mask.view, {.device = Device::Cpu});
  const bool has_any = std::find(flags, flags + array.size(), true) != flags + array.size();
  return has_any ? std::optional{std::move(mask)} : std::nullopt;
}

}  // namespace cuexpr::cli
