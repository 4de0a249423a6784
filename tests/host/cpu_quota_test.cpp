#include "backend/host/cpu_quota.hpp"

#include <doctest/doctest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>

namespace cuexpr::host {
namespace {

/// The quota on a system with just these files, or 0 if there is none.
int quota_with(const std::map<std::string, std::string>& files) {
  std::string root = std::filesystem::temp_directory_path() / "cuexpr-cgroup-XXXXXX";
  REQUIRE(mkdtemp(root.data()) != nullptr);
  for (const auto& [name, text] : files) {
    const std::filesystem::path path = root + name;
    std::filesystem::create_directories(path.parent_path());
    std::ofstream{path} << text;
  }
  const int quota = cpu_quota(root).value_or(0);
  std::filesystem::remove_all(root);
  return quota;
}

TEST_CASE("the tightest quota of a group and its ancestors holds, rounded up") {
  CHECK(quota_with({{"/proc/self/cgroup", "0::/jobs/big/one\n"},
                    {"/sys/fs/cgroup/jobs/cpu.max", "800000 100000\n"},
                    {"/sys/fs/cgroup/jobs/big/cpu.max", "250000 100000\n"},
                    {"/sys/fs/cgroup/jobs/big/one/cpu.max", "max 100000\n"}}) == 3);
}

TEST_CASE("a container sees its version 1 group at the top") {
  CHECK(quota_with({{"/proc/self/cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/docker/1f\n"},
                    {"/sys/fs/cgroup/cpu/other/cpu.cfs_quota_us", "1000\n"},
                    {"/sys/fs/cgroup/cpu/other/cpu.cfs_period_us", "100000\n"},
                    {"/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "200000\n"},
                    {"/sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n"}}) == 2);
}

TEST_CASE("there may be no quota") {
  CHECK(quota_with({}) == 0);
  CHECK(quota_with({{"/proc/self/cgroup", "0::/\n"}, {"/sys/fs/cgroup/cpu.max", "max 100000\n"}}) ==
        0);
  CHECK(quota_with({{"/proc/self/cgroup", "1:cpu:/\n"},
                    {"/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n"},
                    {"/sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n"}}) == 0);
}

}  // namespace
}  // namespace cuexpr::host
