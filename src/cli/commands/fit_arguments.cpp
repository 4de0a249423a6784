#include "cli/commands/fit_arguments.hpp"

#include "cli/number.hpp"
#include "cli/words.hpp"

#include <cuexpr/error.hpp>

#include <fmt/core.h>

#include <charconv>

namespace cuexpr::cli {
namespace {

struct NamedText {
  std::string word;
  std::string name;
  std::string value;  ///< Empty if there is no name.
};

std::vector<NamedText> named_texts(const std::vector<std::string>& lists) {
  std::vector<NamedText> texts;
  for (const std::string& list : lists) {
    for (const std::string& word : split_names(list)) {
      const std::size_t equals = word.rfind('=');
      const bool has_name = equals != std::string::npos && equals > 0;
      texts.push_back({word, word.substr(0, equals), has_name ? word.substr(equals + 1) : ""});
    }
  }
  return texts;
}

}  // namespace

std::vector<Binding> parse_start(const std::vector<std::string>& lists, bool takes_files) {
  std::vector<Binding> start;
  for (const auto& [word, name, value] : named_texts(lists)) {
    if (const std::optional<Scalar> number = parse_number(value)) {
      start.push_back({name, *number});
    } else if (takes_files && value.find(".np") != std::string::npos) {
      start.push_back(parse_bindings({word}).front());
    } else {
      throw Error(ErrorKind::Argument, fmt::format("--start takes NAME=NUMBER, not '{}'", word),
                  takes_files ? "write it as in --start a=heights.npy,k=0.5"
                              : "write it as in --start a=1,k=0.5");
    }
  }
  return start;
}

void parse_bounds(const std::vector<std::string>& lists, FitOptions& options) {
  for (const auto& [word, name, value] : named_texts(lists)) {
    const std::vector<std::string> ends = split(value, ':');
    const auto is_usable = [](const std::string& end) { return end.empty() || parse_number(end); };
    if (ends.size() != 2 || !std::ranges::all_of(ends, is_usable)) {
      throw Error(ErrorKind::Argument,
                  fmt::format("--bounds takes NAME=LOWER:UPPER, not '{}'", word),
                  "write it as in --bounds k=0:0.5,a=0:");
    }
    if (!ends[0].empty()) options.lower.emplace_back(name, *parse_number(ends[0]));
    if (!ends[1].empty()) options.upper.emplace_back(name, *parse_number(ends[1]));
  }
}

std::vector<int> parse_axes(const std::string& list) {
  std::vector<int> axes;
  for (const std::string& word : split_names(list)) {
    const char* const end = word.data() + word.size();
    const auto [stop, fault] = std::from_chars(word.data(), end, axes.emplace_back());
    if (fault == std::errc{} && stop == end) continue;
    throw Error(ErrorKind::Argument, fmt::format("--axis takes whole numbers, not '{}'", word),
                "write it as in --axis 0 or --axis 1,2");
  }
  return axes;
}

}  // namespace cuexpr::cli
