// Reads as much of nvcc's PTX as it takes to copy functions out of it.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace cuexpr::cuda::ptx {

/// What starts a comment that detail/embed/call_sites.cuh left. All other comments are dropped.
inline constexpr std::string_view mark = "//cuexpr ";

/// A variable, a function or a function's prototype. Each of its lines is trimmed.
struct Item {
  std::string name;
  std::string text;

  [[nodiscard]] bool is_definition() const { return text.ends_with("}\n"); }
  /// Of a definition, what comes before its opening brace and what lies between the braces.
  [[nodiscard]] std::string_view head() const;
  [[nodiscard]] std::string_view body() const;
};

struct Module {
  std::string version;
  std::vector<Item> items;
};

/// As in "sm_90a". It reads only the first lines. A build for debugging has ", debug" after it.
std::string_view target_of(std::string_view text);

Module parse(std::string_view text);

std::vector<std::string_view> lines_of(std::string_view text);
/// Names, numbers, opcodes and directives, without the signs between them.
std::vector<std::string_view> words_of(std::string_view text);
std::string replace_words(std::string_view text,
                          const std::function<std::string(std::string_view)>& replacement);

/// What a register holds throughout a function. The symbol is empty if that cannot be told.
struct Origin {
  std::string_view symbol;
  bool is_loaded =
      false;  ///< From `offset` in the parameter `symbol`; otherwise it is its address.
  std::ptrdiff_t offset = 0;
};
Origin origin_of(std::string_view wide_register, const std::vector<std::string_view>& lines);

}  // namespace cuexpr::cuda::ptx
