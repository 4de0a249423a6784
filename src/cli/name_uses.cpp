#include "cli/name_uses.hpp"

#include <cuexpr/detail/outline.hpp>

#include <algorithm>
#include <cstdint>

namespace cuexpr::cli {

NameUses name_uses(const Formula& formula, const std::vector<std::string>& outputs) {
  using Kind = detail::OutlineTerm::Kind;
  enum Use : std::uint8_t { Unused, Used, Reduced };
  const detail::Outline outline = detail::outline_of(formula);
  std::vector<Use> uses(outline.terms.size(), Unused);
  for (const std::string& output : outputs) uses[outline.outputs.at(output)] = Used;
  NameUses names;
  for (std::size_t id = uses.size(); id-- > 0;) {
    const detail::OutlineTerm& term = outline.terms[id];
    if (uses[id] == Unused) continue;
    if (term.kind == Kind::Input) names.all.insert(term.text);
    if (term.kind == Kind::Input && uses[id] == Reduced) names.reduced.insert(term.text);
    if (term.kind == Kind::Reduction) names.reduces = true;
    for (const std::uint32_t operand : term.operands) {
      uses[operand] = std::max(uses[operand], term.kind == Kind::Reduction ? Reduced : uses[id]);
    }
  }
  return names;
}

}  // namespace cuexpr::cli
