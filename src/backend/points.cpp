#include "backend/points.hpp"

#include <atomic>
#include <map>
#include <mutex>

#include "support/per_process.hpp"

namespace cuexpr::backend {
namespace {

struct EnrolledFunctions {
  std::mutex mutex;
  std::map<std::uint64_t, std::weak_ptr<const compiler::PointFunctions>> by_id;
  std::size_t size_after_sweep = 0;
};

EnrolledFunctions& enrolled_functions() {
  return support::once_per_process([] { return EnrolledFunctions{}; });
}

}  // namespace

std::uint64_t enrol_functions(const std::shared_ptr<const compiler::PointFunctions>& functions) {
  static constinit std::atomic<std::uint64_t> next_id = first_function_id;
  EnrolledFunctions& all = enrolled_functions();
  const std::scoped_lock lock{all.mutex};
  if (all.by_id.size() > 2 * all.size_after_sweep) {
    std::erase_if(all.by_id, [](const auto& entry) { return entry.second.expired(); });
    all.size_after_sweep = all.by_id.size();
  }
  return all.by_id.emplace(next_id++, functions).first->first;
}

std::shared_ptr<const compiler::PointFunctions> find_functions(std::uint64_t id) {
  EnrolledFunctions& all = enrolled_functions();
  const std::scoped_lock lock{all.mutex};
  const auto found = all.by_id.find(id);
  return found != all.by_id.end() ? found->second.lock() : nullptr;
}

}  // namespace cuexpr::backend
