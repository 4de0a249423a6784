#include "suite.hpp"

#include <fstream>
#include <stdexcept>

namespace suite {

std::vector<Case> cases() {
  std::ifstream file{CUEXPR_SUITE_FILE};
  std::vector<Case> lines;
  for (Case line; std::getline(file, line.name, '\t') && std::getline(file, line.formula);) {
    lines.push_back(line);
  }
  if (lines.empty()) throw std::runtime_error{"cannot read " CUEXPR_SUITE_FILE};
  lines.erase(lines.begin());  // the heading
  return lines;
}

}  // namespace suite
