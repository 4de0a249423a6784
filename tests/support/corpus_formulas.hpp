// Reads the files of public formulas, for the tests and the benchmarks.
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "support/lines.hpp"

namespace cuexpr::testing {

/// From `name`, `name=[low,high]` or `name=value`.
struct CorpusVariable {
  std::string name;
  std::optional<std::pair<double, double>> range{};
  std::string value{};
};

struct CorpusFormula {
  std::string id;
  std::string text;
  std::vector<CorpusVariable> variables{};
};

/// The fields are id, formula, variables and, in one file, statements that go first.
inline std::vector<CorpusFormula> read_formulas(const std::filesystem::path& path) {
  const std::vector<std::string> lines = read_lines(path);
  std::vector<CorpusFormula> formulas;
  for (std::size_t index = 1; index < lines.size(); ++index) {
    const std::vector<std::string> fields = split(lines[index], "\t");
    CorpusFormula formula{fields.at(0), fields.at(1)};
    if (fields.size() > 3 && !fields[3].empty()) formula.text = fields[3] + "; " + formula.text;
    for (const std::string& text : split(fields.at(2), " ")) {
      if (text.empty()) continue;
      const std::vector<std::string> parts = split(text, "=[,]");
      CorpusVariable variable{parts[0]};
      if (parts.size() == 2) variable.value = parts[1];
      if (parts.size() > 2) variable.range = {std::stod(parts[2]), std::stod(parts.at(3))};
      formula.variables.push_back(std::move(variable));
    }
    formulas.push_back(std::move(formula));
  }
  return formulas;
}

/// Of one of Fidget's files: a name, an opcode, and its arguments.
using VmLine = std::vector<std::string>;

inline std::vector<VmLine> read_vm(const std::filesystem::path& path) {
  std::vector<VmLine> lines;
  for (const std::string& text : read_lines(path)) lines.push_back(split(text, " "));
  return lines;
}

inline std::string expression_of(const VmLine& line) {
  static const std::map<std::string, char> operators{{"add", '+'}, {"sub", '-'}, {"mul", '*'}};
  const std::string& opcode = line.at(1);
  if (opcode.starts_with("var-")) return opcode.substr(4);
  if (opcode == "const") return fmt::format("{:#}", std::stod(line.at(2)));
  if (opcode == "neg") return "-" + line.at(2);
  if (const auto found = operators.find(opcode); found != operators.end()) {
    return fmt::format("{} {} {}", line.at(2), found->second, line.at(3));
  }
  return fmt::format("{}({})", opcode, fmt::join(line.begin() + 2, line.end(), ", "));
}

inline std::string formula_of(const std::vector<VmLine>& lines) {
  std::string formula;
  for (const VmLine& line : lines)
    formula += fmt::format("{} = {}\n", line[0], expression_of(line));
  return formula;
}

}  // namespace cuexpr::testing
