#include "batch/state.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

namespace cuexpr::detail {

std::shared_ptr<const batch::Programs> BatchState::programs(batch::Goal goal, DType dtype,
                                                            const batch::Columns& columns,
                                                            const CallOptions& options) const {
  constexpr std::size_t most_cached = 4;
  batch::Purpose purpose{goal, dtype, columns.types()};
  // Held while compiling, so that threads that arrive together share the programs.
  const std::scoped_lock lock{mutex_};
  auto found = std::ranges::find(programs_, purpose, &batch::Programs::purpose);
  if (found == programs_.end()) {
    auto compiled = std::make_shared<const batch::Programs>(
        parsed_, std::move(purpose), columns.inputs(), runtime::checked_threads(options.threads));
    if (programs_.size() == most_cached) programs_.pop_back();
    found = programs_.insert(programs_.end(), std::move(compiled));
  }
  std::rotate(programs_.begin(), found, found + 1);
  return programs_.front();
}

std::shared_ptr<const batch::Loaded> BatchState::load(
    const std::shared_ptr<const batch::Programs>& programs, const batch::Columns& columns,
    std::span<const double> values, const batch::Site& site) const {
  LoadKey key{programs, columns.cells(), site.gpu(), columns.rows()};
  for (const double value : values) key.cells.push_back(std::bit_cast<compiler::Cell>(value));
  const std::scoped_lock lock{mutex_};
  if (!last_load_ || last_load_->key != key) {
    std::vector<std::uint32_t> all(parsed_.size());
    std::iota(all.begin(), all.end(), 0U);
    batch::Loaded loaded = site.load(programs->crew(all, key.cells, values, site.threads()));
    last_load_ = std::make_shared<const LastLoad>(LastLoad{std::move(key), std::move(loaded)});
  }
  return {last_load_, &last_load_->loaded};
}

}  // namespace cuexpr::detail
