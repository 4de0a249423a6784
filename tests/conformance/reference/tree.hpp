// The reference's own reading of a formula. It shares no code with the library's parser, and takes
// only what the tests write: one statement a line or between semicolons, and ASCII names.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace cuexpr::conformance {

struct Tree {
  enum class Form : std::uint8_t { Literal, Name, Call };

  Form form = Form::Call;
  std::string text;  ///< The digits, the name, or the function or operator as it is spelt.
  std::vector<Tree> arguments{};
};

struct Statement {
  std::string name;                     ///< Empty for a bare expression.
  std::vector<std::string> parameters;  ///< Not empty for a function.
  Tree value;
  std::string source;
};

std::vector<Statement> read_statements(std::string_view formula);

/// The text of a function or operator applied to `arguments`, bracketed so that it can be nested.
std::string write_call(std::string_view name, const std::vector<std::string>& arguments);

}  // namespace cuexpr::conformance
