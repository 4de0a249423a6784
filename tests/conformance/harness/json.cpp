#include "conformance/harness/json.hpp"

#include <algorithm>
#include <stdexcept>

namespace cuexpr::conformance {
namespace {

char take(std::string_view& rest) {
  if (rest.empty()) throw std::runtime_error{"JSON ends early"};
  const char first = rest.front();
  rest.remove_prefix(1);
  return first;
}

bool accept(std::string_view& rest, char wanted) {
  while (rest.starts_with(' ')) take(rest);
  if (!rest.starts_with(wanted)) return false;
  take(rest);
  return true;
}

void expect(std::string_view& rest, char wanted) {
  if (!accept(rest, wanted)) throw std::runtime_error{"bad JSON at: " + std::string{rest}};
}

char unescape(char letter) {
  if (letter == 'n') return '\n';
  if (letter == 't') return '\t';
  if (letter == 'r') return '\r';
  if (letter == '"' || letter == '\\' || letter == '/') return letter;
  throw std::runtime_error{std::string{"unsupported JSON escape \\"} + letter};
}

/// After the opening quote.
std::string read_string(std::string_view& rest) {
  std::string text;
  for (char c = take(rest); c != '"'; c = take(rest)) text += c == '\\' ? unescape(take(rest)) : c;
  return text;
}

Json read_value(std::string_view& rest);

/// After the opening bracket.
std::vector<Json> read_items(std::string_view& rest, char closing) {
  std::vector<Json> items;
  while (!accept(rest, closing)) {
    if (!items.empty()) expect(rest, ',');
    std::string key;
    if (closing == '}') {
      expect(rest, '"');
      key = read_string(rest);
      expect(rest, ':');
    }
    items.emplace_back(read_value(rest)).key = key;
  }
  return items;
}

Json read_value(std::string_view& rest) {
  Json value;
  if (accept(rest, '{')) {
    value.items = read_items(rest, '}');
  } else if (accept(rest, '[')) {
    value.items = read_items(rest, ']');
  } else if (accept(rest, '"')) {
    value.text = read_string(rest);
  } else {
    value.text = rest.substr(0, rest.find_first_of(" ,]}"));
    rest.remove_prefix(value.text.size());
  }
  return value;
}

}  // namespace

const Json* Json::find(std::string_view name) const {
  const auto member = std::ranges::find(items, name, &Json::key);
  return member == items.end() ? nullptr : &*member;
}

const Json& Json::operator[](std::string_view name) const {
  const Json* member = find(name);
  if (member == nullptr) throw std::runtime_error{"no JSON member " + std::string{name}};
  return *member;
}

Json read_json(std::string_view text) { return read_value(text); }

}  // namespace cuexpr::conformance
