#include "backend/cuda/specialise/ptx.hpp"

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <optional>
#include <utility>

namespace cuexpr::cuda::ptx {
namespace {

bool is_in_word(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_' || letter == '.' ||
         letter == '$' || letter == '%';
}

std::string_view without_blanks(std::string_view line) {
  line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
  return line.substr(0, line.find_last_not_of(" \t\r") + 1);
}

/// The first word outside brackets that is no directive or number.
std::string declared_name(std::string_view text) {
  int depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    depth += text[at] == '(' ? 1 : text[at] == ')' ? -1 : 0;
    const bool starts_word = is_in_word(text[at]) && (at == 0 || !is_in_word(text[at - 1]));
    if (depth != 0 || !starts_word || text[at] == '.' || std::isdigit(text[at]) != 0) continue;
    text.remove_prefix(at);
    return {text.begin(), std::ranges::find_if_not(text, is_in_word)};
  }
  return {};
}

/// The one line that has the register in its first operand. One that only reads it there, as few
/// do, counts too, and so makes the answer nothing.
std::optional<std::string_view> only_assignment(std::string_view name,
                                                const std::vector<std::string_view>& lines) {
  std::optional<std::string_view> found;
  for (const std::string_view line : lines) {
    if (line.find(name) == std::string_view::npos) continue;
    const std::size_t end = line.find(line.find('{') < line.find(',') ? '}' : ',');
    const bool is_address = line.find('[') < end;
    if (is_address || line.starts_with("//cuexpr call") || line.starts_with("//cuexpr offers"))
      continue;
    if (std::ranges::count(words_of(line.substr(0, end)), name) == 0) continue;
    if (std::exchange(found, line)) return std::nullopt;
  }
  return found;
}

}  // namespace

std::string_view Item::head() const { return std::string_view{text}.substr(0, text.find('{')); }

std::string_view Item::body() const {
  const std::size_t first = head().size() + 1;
  return std::string_view{text}.substr(first, text.rfind('}') - first);
}

std::string_view target_of(std::string_view text) {
  constexpr std::string_view directive = "\n.target ";
  const std::size_t place = text.find(directive);
  if (place == std::string_view::npos) return {};
  text.remove_prefix(place + directive.size());
  return without_blanks(text.substr(0, text.find('\n')));
}

Module parse(std::string_view text) {
  Module module;
  std::string item;
  std::ptrdiff_t depth = 0;
  for (std::string_view line : lines_of(text)) {
    line = without_blanks(line);
    if (!line.starts_with(mark)) line = without_blanks(line.substr(0, line.find("//")));
    const std::string_view directive = line.substr(0, line.find_first_of(" \t"));
    if (directive == ".version") module.version = line;
    // These end without a semicolon.
    if (line.empty() || directive == ".version" || directive == ".target" ||
        directive == ".address_size" || directive == ".file" || directive == ".loc") {
      continue;
    }
    (item += line) += '\n';
    depth += std::ranges::count(line, '{') - std::ranges::count(line, '}');
    if (depth != 0 || (!line.ends_with(';') && !line.ends_with('}'))) continue;
    if (!item.starts_with(".section")) module.items.push_back({declared_name(item), item});
    item.clear();
  }
  return module;
}

std::vector<std::string_view> lines_of(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    lines.push_back(text.substr(0, text.find('\n')));
    text.remove_prefix(std::min(lines.back().size() + 1, text.size()));
  }
  return lines;
}

std::vector<std::string_view> words_of(std::string_view text) {
  std::vector<std::string_view> words;
  const auto* end = text.begin();
  while (true) {
    const auto* const start = std::find_if(end, text.end(), is_in_word);
    if (start == text.end()) return words;
    end = std::find_if_not(start, text.end(), is_in_word);
    words.emplace_back(start, end);
  }
}

std::string replace_words(std::string_view text,
                          const std::function<std::string(std::string_view)>& replacement) {
  std::string result;
  const auto* done = text.begin();
  for (const std::string_view word : words_of(text)) {
    result.append(done, word.begin()) += replacement(word);
    done = word.end();
  }
  return result.append(done, text.end());
}

Origin origin_of(std::string_view wide_register, const std::vector<std::string_view>& lines) {
  // Goes back through at most one load of a parameter, and any moves and added numbers.
  Origin origin{wide_register};
  for (int step = 0; step < 16 && origin.symbol.starts_with('%'); ++step) {
    const std::string_view line = only_assignment(origin.symbol, lines).value_or("");
    const auto words = words_of(line);
    if (words.size() < 3 || !words[0].ends_with("64")) return {};
    const bool has_offset = std::isdigit(static_cast<unsigned char>(words.back()[0])) != 0;
    if (words[0].starts_with("ld.param.") && !origin.is_loaded && origin.offset == 0) {
      // As in `ld.param.v2.u64 {%rd1, %rd2}, [name+-16];`.
      origin.offset = 8 * (std::ranges::find(words, origin.symbol) - words.begin() - 1);
      origin.is_loaded = true;
    } else if (!words[0].starts_with(has_offset ? "add." : "mov.") ||
               words.size() != (has_offset ? 4 : 3)) {
      return {};
    }
    origin.symbol = words[words.size() - (has_offset ? 2 : 1)];
    if (!has_offset) continue;
    const std::ptrdiff_t offset = std::strtoll(std::string{words.back()}.c_str(), nullptr, 0);
    origin.offset += line.find('-') != std::string_view::npos ? -offset : offset;
  }
  return origin.symbol.starts_with('%') ? Origin{} : origin;
}

}  // namespace cuexpr::cuda::ptx
