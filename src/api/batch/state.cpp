#include "api/batch/state.hpp"

#include <algorithm>
#include <bit>
#include <mutex>
#include <numeric>
#include <set>

#include "plan/binding/tables.hpp"
#include "plan/lowered_call.hpp"

namespace cuexpr::detail {

std::shared_ptr<const batch::Programs> BatchState::programs(batch::Goal goal, DType dtype,
                                                            const batch::Columns& columns,
                                                            const CallOptions& options,
                                                            fitting::Objective objective) const {
  const batch::Purpose purpose{goal,
                               dtype,
                               columns.table().types(),
                               columns.table().lookalikes(),
                               columns.may_miss(),
                               columns.may_be_complex(),
                               objective};
  return programs_.get(purpose, [&] {
    return std::make_shared<batch::Programs>(parsed_, purpose, columns.inputs(),
                                             backend::checked_threads(options.threads));
  });
}

std::shared_ptr<const batch::Loaded> BatchState::load(
    const std::shared_ptr<const batch::Programs>& programs, const batch::Columns& columns,
    std::span<const double> values, const batch::ResidentInputs& resident) const {
  LoadKey key{programs, resident.cells(), resident.device(), resident.device_index(),
              columns.rows()};
  for (const double value : values) key.cells.push_back(std::bit_cast<compiler::Cell>(value));
  return last_load_.get(key, [&] {
    std::vector<std::uint32_t> all(parsed_.size());
    std::iota(all.begin(), all.end(), 0U);
    return std::make_shared<batch::Loaded>(
        resident.load(programs->launch_of(all, key.cells, values, resident.threads())));
  });
}

}  // namespace cuexpr::detail

namespace cuexpr::batch {

Call::Call(std::shared_ptr<const detail::BatchState> given, Inputs given_inputs)
    : state(std::move(given)), inputs(std::move(given_inputs)) {
  const Parsed& parsed = state->parsed();
  for (const auto& [name, use] : parsed.names) {
    if (use.table)
      plan::add_table(inputs, use.table->owner, name, use.table->lengths, use.table->is_searched);
  }
  if (!parsed.has_shifts) return;

  Inputs known = inputs;
  for (const std::string& name : parsed.options.parameters) known.emplace_back(name, 0.0);
  std::mutex mutex;
  std::set<std::string> added;
  state = std::make_shared<const detail::BatchState>(parsed, [&](std::size_t index) {
    if (!parsed.expressions[index].has(detail::Op::Roll)) return parsed.expressions[index];
    const detail::FormulaState formula{parsed.texts[index], parsed.options.formula,
                                       parsed.expressions[index]};
    const plan::LoweredCall call{formula, known, std::array{std::string{}},
                                 plan::LoweredCall::Until::Unshifted};
    const std::scoped_lock lock{mutex};
    for (const Input& input : std::span{call.inputs()}.last(call.moved().size())) {
      if (added.insert(input.name).second) inputs.push_back(input);
    }
    return call.formula().expression();
  });
}

}  // namespace cuexpr::batch
