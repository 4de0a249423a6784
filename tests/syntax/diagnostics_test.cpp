#include "syntax/diagnostics.hpp"

#include <doctest/doctest.h>

#include <string>
#include <vector>

#include "syntax/reading.hpp"

namespace cuexpr::syntax::testing {
namespace {

std::string report(std::string_view formula) { return error_of(formula).value().what(); }

/// The two lines that mark the first `length` bytes from the first `!` in `text`.
std::string excerpt(const std::string& text, std::uint32_t length = 1) {
  const Span span{static_cast<std::uint32_t>(text.find('!')), length};
  try {
    fail_at(text, span, ErrorKind::Type, "");
  } catch (const Error& error) {
    return std::string{error.what()}.substr(1);
  }
}

TEST_CASE("a report has a message, an excerpt and a hint") {
  CHECK(report("2*sine(x) + 1") ==
        "unknown function 'sine'\n"
        "  1 | 2*sine(x) + 1\n"
        "    |   ^~~~ did you mean 'sin'?");
  CHECK(report("a = 1\nb = a +\n") ==
        "expected a value after '+'\n"
        "  2 | b = a +\n"
        "    |        ^");
}

TEST_CASE("lines end at LF, CRLF or CR, and columns count characters") {
  check_refusals<ErrorKind::Syntax>({
      {"a = 1\nb = 2\r\nc = 3\r\td$", "'$'", 4, 3},
      {"θ × 温度 $", "'$'", 1, 8},
      {"\uFEFFa$", "'$'", 1, 2},
      {"\uFEFF", "empty", 1, 1},
  });
}

TEST_CASE("the marker lines up with its text") {
  CHECK(excerpt(std::string(11, '\n') + "a !\r\nb") == "  12 | a !\n     |   ^");
  CHECK(excerpt("θ\t!θθ c", 5) == "  1 | θ !θθ c\n    |   ^~~");
  CHECK(excerpt("温度!") == "  1 | 温度!\n    |     ^");
  CHECK(excerpt("x\u0304!") == "  1 | x\u0304!\n    |  ^");
  CHECK(excerpt("!a\nbcd", 6) == "  1 | !a\n    | ^~");
}

TEST_CASE("an excerpt holds nothing that a terminal would act on") {
  CHECK(excerpt("\x1B\xFF\u0085\u2028!") == "  1 | \uFFFD\uFFFD\uFFFD\uFFFD!\n    |     ^");
}

TEST_CASE("a long line is shown through a window") {
  const auto run = [](std::size_t count, char byte = 'a') { return std::string(count, byte); };
  CHECK(excerpt(run(99) + "!") == "  1 | " + run(99) + "!\n    | " + run(99, ' ') + "^");
  CHECK(excerpt("!" + run(5000), 5001) == "  1 | !" + run(99) + "...\n    | ^" + run(99, '~'));
  CHECK(excerpt(run(5000) + "!" + run(5000)) ==
        "  1 | ..." + run(50) + "!" + run(49) + "...\n    | " + run(53, ' ') + "^");
  CHECK(error_of(run(5000) + "$").value().column() == 5001);
}

TEST_CASE("a suggestion is a close candidate") {
  const std::vector<std::string_view> candidates = {
      "x", "sinh", "sin", "log", "sqrt", "net price", "Größe", "temperature",
  };
  const std::pair<std::string_view, std::string> cases[] = {
      {"sine", "sin"},
      {"sqtr", "sqrt"},
      {"lg", "log"},
      {"X", "x"},
      {"NET_PRICE", "net price"},
      {"netprice", "net price"},
      {"Grösse", "Größe"},
      {"tempratur", "temperature"},
  };
  for (const auto& [name, meant] : cases) {
    CHECK(suggestion(name, candidates) == "did you mean '" + meant + "'?");
  }
  for (const char* name : {"y", "cos", "pressure", ""}) CHECK(suggestion(name, candidates).empty());
  CHECK(suggestion("sin", {}).empty());
}

TEST_CASE("huge names are compared without an edit distance") {
  const std::string name(1'000'000, 'a');
  const std::string other = name + "b";
  const std::string capitals(name.size(), 'A');
  CHECK(suggestion(name, std::vector<std::string_view>{other}).empty());
  CHECK(suggestion(name, std::vector<std::string_view>{other, capitals}) ==
        "did you mean '" + capitals.substr(0, 60) + "...'?");
}

TEST_CASE("a quoted name is short and harmless") {
  CHECK(syntax::quoted("Größe") == "'Größe'");
  CHECK(syntax::quoted("a\n\x1B\xFF\u200B") == "'a\\x0a\\x1b\\xff\\u{200b}'");
  CHECK(syntax::quoted(std::string(60, 'a')) == "'" + std::string(60, 'a') + "'");
  CHECK(syntax::quoted(std::string(61, 'a')) == "'" + std::string(60, 'a') + "...'");
}

}  // namespace
}  // namespace cuexpr::syntax::testing
