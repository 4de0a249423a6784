// Most changes to a formula's bytes break its syntax. These keep it, and so reach the compiler.
#include <cuexpr/functions.hpp>

#include <algorithm>
#include <cctype>
#include <cstddef>
#include <random>
#include <sstream>
#include <string>
#include <vector>

extern "C" std::size_t LLVMFuzzerMutate(char* data, std::size_t size, std::size_t max_size);

namespace {

/// What an operand can become. Each @ stands for that operand, or for a leaf.
std::vector<std::string> patterns() {
  std::vector<std::string> all{"(-@)", "(~@)", "(not @)", "(@ ? @ : @)", "(@ < @ <= @)"};
  std::istringstream operators{"+ - * / // % ^ & | << >> < <= == != >= and or + - * / ^"};
  for (std::string sign; operators >> sign;) all.push_back("(@ " + sign + " @)");
  for (const char* call :
       {"diff(@, x)", "diff(@, y)", "sum(@, axis=0)", "var(@, axis=-1)",
        "max(@, axis=-1, keepdims=true)", "argmin(@, axis=0)", "shift(@, 1, axis=0)",
        "shift(@, k, axis=-1, fill=@)", "roll(@, -2, axis=-1)", "x[int32(@)]", "y[k, @]",
        "interp(@, x, y)", "(@ in (1, 2))", "(@).imag", "uniform(k, int64(@))",
        "Piecewise((@, @), (@, True))"}) {
    all.emplace_back(call);
  }
  // Functions are many, so these count twice.
  const std::vector<std::string> common = all;
  all.insert(all.end(), common.begin(), common.end());
  for (const cuexpr::FunctionInfo& function : cuexpr::builtin_functions()) {
    std::string call = function.name + "(@";
    for (auto commas = std::ranges::count(function.parameters, ','); commas > 0; --commas) {
      call += ", @";
    }
    all.push_back(call + ")");
  }
  return all;
}

/// The places of names and numbers of one character.
std::vector<std::size_t> operands_in(const std::string& text) {
  const auto is_in_word = [&](std::size_t place) {
    return place < text.size() && std::isalnum(static_cast<unsigned char>(text[place])) != 0;
  };
  std::vector<std::size_t> places;
  for (std::size_t place = 0; place < text.size(); ++place) {
    if (is_in_word(place) && !is_in_word(place - 1) && !is_in_word(place + 1)) {
      places.push_back(place);
    }
  }
  return places;
}

}  // namespace

extern "C" std::size_t LLVMFuzzerCustomMutator(char* data, std::size_t size, std::size_t max_size,
                                               unsigned seed) {
  static const std::vector<std::string> shapes = patterns();
  static const std::vector<std::string> leaves{
      "x",  "y",      "k",   "x",    "y",
      "0",  "1",      "2",   "(-1)", "0.5",
      "2j", "(-0.0)", "inf", "true", "9223372036854775807"};
  std::minstd_rand random{seed};
  const auto any_of = [&](const auto& options) { return options[random() % options.size()]; };

  std::string text{data, size};
  const std::vector<std::size_t> places = operands_in(text);
  if (places.empty() || random() % 2 == 0) return LLVMFuzzerMutate(data, size, max_size);

  const std::size_t place = any_of(places);
  std::string replacement;
  for (const char letter : any_of(shapes)) {
    if (letter != '@') {
      replacement += letter;
    } else {
      replacement += random() % 2 == 0 ? text.substr(place, 1) : any_of(leaves);
    }
  }
  text.replace(place, 1, replacement);
  return text.size() <= max_size ? text.copy(data, max_size)
                                 : LLVMFuzzerMutate(data, size, max_size);
}
