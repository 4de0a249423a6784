#include "backend/host/cpu_quota.hpp"

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <limits>

namespace cuexpr::host {
namespace {

/// A group without a limit has a quota of "max" in version 2, and of -1 in version 1.
std::optional<int> quota_of_group(const std::string& folder, bool is_version_2) {
  std::int64_t quota = 0;
  std::int64_t period = 0;
  if (is_version_2) {
    std::ifstream{folder + "/cpu.max"} >> quota >> period;
  } else {
    std::ifstream{folder + "/cpu.cfs_quota_us"} >> quota;
    std::ifstream{folder + "/cpu.cfs_period_us"} >> period;
  }
  if (quota <= 0 || period <= 0) return std::nullopt;
  return static_cast<int>(
      std::min<std::int64_t>((quota - 1) / period + 1, std::numeric_limits<int>::max()));
}

}  // namespace

std::optional<int> cpu_quota(const std::string& root) {
  std::optional<int> least;
  std::ifstream groups{root + "/proc/self/cgroup"};
  std::string number;
  std::string controllers;
  std::string path;
  while (std::getline(groups, number, ':') && std::getline(groups, controllers, ':') &&
         std::getline(groups, path)) {
    const bool is_version_2 = controllers.empty();
    if (!is_version_2 && ("," + controllers + ",").find(",cpu,") == std::string::npos) continue;
    const std::string mount = root + (is_version_2 ? "/sys/fs/cgroup" : "/sys/fs/cgroup/cpu");
    // Every ancestor's limit holds too, and a container may see its own group as the top.
    for (;; path.resize(path.rfind('/'))) {
      const std::optional<int> quota = quota_of_group(mount + path, is_version_2);
      if (quota && (!least || *quota < *least)) least = quota;
      if (!path.starts_with('/')) break;
    }
  }
  return least;
}

}  // namespace cuexpr::host
