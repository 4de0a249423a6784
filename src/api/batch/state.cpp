#include "api/batch/state.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

namespace cuexpr::detail {

std::shared_ptr<const batch::Programs> BatchState::programs(batch::Goal goal, DType dtype,
                                                            const batch::Columns& columns,
                                                            const CallOptions& options,
                                                            fitting::Objective objective) const {
  const batch::Purpose purpose{
      goal,     dtype, columns.table().types(), columns.table().lookalikes(), columns.may_miss(),
      objective};
  return programs_.get(purpose, [&] {
    return std::make_shared<batch::Programs>(parsed_, purpose, columns.inputs(),
                                             backend::checked_threads(options.threads));
  });
}

std::shared_ptr<const batch::Loaded> BatchState::load(
    const std::shared_ptr<const batch::Programs>& programs, const batch::Columns& columns,
    std::span<const double> values, const batch::ResidentInputs& resident) const {
  LoadKey key{programs, columns.table().cells(), resident.device(), resident.device_index(),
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
