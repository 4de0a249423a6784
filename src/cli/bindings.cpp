#include "cli/bindings.hpp"

#include "cli/files/scratch.hpp"
#include "cli/number.hpp"
#include "cli/words.hpp"

#include <cuexpr/error.hpp>

#include <fmt/core.h>

#include <cmath>
#include <set>

namespace cuexpr::cli {
namespace {

Range parse_range(const std::string& text) {
  const auto bad_range = [&text](const std::string& cause) {
    return Error(ErrorKind::Argument, fmt::format("bad range '{}': {}", text, cause),
                 "write linspace:START:STOP:COUNT");
  };
  const auto finite_number = [&bad_range](const std::string& part) {
    if (const auto number = parse_number(part)) {
      if (std::isfinite(number->real())) return number->real();
    }
    throw bad_range(fmt::format("'{}' is not a finite number", part));
  };

  const std::vector<std::string> parts = split(text, ':');
  if (parts.size() != 4) throw bad_range("it needs three numbers");
  const double count = finite_number(parts[3]);
  if (count < 0 || count != std::floor(count))
    throw bad_range("the count is negative or fractional");
  if (count >= 0x1p60) throw bad_range("the count is too large");
  return {finite_number(parts[1]), finite_number(parts[2]), static_cast<std::int64_t>(count)};
}

BoundValue parse_source(const std::string& name, const std::string& text) {
  for (auto colon = text.find(':'); colon != std::string::npos; colon = text.find(':', colon + 1)) {
    const std::string path = text.substr(0, colon);
    if (extension_of(path) == ".npz") return NpyFile{path, text.substr(colon + 1)};
  }
  if (extension_of(text) == ".npy") return NpyFile{text};
  if (extension_of(text) == ".npz") {
    throw Error(ErrorKind::Argument, fmt::format("'{}' may hold several arrays", text),
                fmt::format("choose one with {0}={1}:KEY, or take all with -i {1}", name, text));
  }
  if (text.starts_with("linspace:")) return parse_range(text);
  if (const auto number = parse_number(text)) return *number;
  if (const auto number = parse_complex(text)) return *number;
  if (const auto dtype = dtype_named(text)) return *dtype;
  throw Error(ErrorKind::Argument, fmt::format("'{}' cannot be the value of '{}'", text, name),
              "give a number such as 1.5, FILE.npy, FILE.npz:KEY or linspace:START:STOP:COUNT");
}

}  // namespace

std::vector<Binding> parse_bindings(const std::vector<std::string>& words) {
  std::vector<Binding> bindings;
  std::set<std::string> names;
  for (const std::string& word : words) {
    const std::size_t equals = word.find('=');
    if (equals == 0 || equals == std::string::npos) {
      throw Error(ErrorKind::Argument, fmt::format("expected NAME=SOURCE, not '{}'", word),
                  "put the formula in quotes, and no spaces around an input's '='");
    }
    const std::string name = word.substr(0, equals);
    if (!names.insert(name).second) {
      throw Error(ErrorKind::Argument, fmt::format("the input '{}' is given twice", name));
    }
    bindings.push_back({name, parse_source(name, word.substr(equals + 1))});
  }
  return bindings;
}

void fill_range(const Range& range, std::int64_t first, std::span<double> values) {
  const double span = range.stop - range.start;
  const double intervals = range.count > 1 ? static_cast<double>(range.count - 1) : 1;
  const double step = span / intervals;
  for (double& value : values) {
    const auto index = static_cast<double>(first++);
    // The step of a very short range can underflow.
    value = (step == 0 ? index / intervals * span : index * step) + range.start;
  }
  if (range.count > 1 && first == range.count && !values.empty()) values.back() = range.stop;
}

io::HostArray range_values(const Range& range, std::size_t later_axes) {
  Shape shape(1 + later_axes, 1);
  shape[0] = range.count;
  io::HostArray array = io::scratch_array(DType::Float64, shape);
  fill_range(range, 0, {io::writable_data<double>(array), static_cast<std::size_t>(range.count)});
  return array;
}

}  // namespace cuexpr::cli
