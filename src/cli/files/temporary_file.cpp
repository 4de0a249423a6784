#include "cli/files/temporary_file.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cassert>
#include <csignal>
#include <random>

namespace cuexpr::io {
namespace {

std::array<std::atomic<const char*>, 3> pending_paths{};

void remove_and_die(int signal_number) {
  TemporaryFile::remove_pending();
  std::signal(signal_number, SIG_DFL);
  std::raise(signal_number);
}

// A signal that is ignored, as under nohup, or handled by someone else stays that way.
void catch_fatal_signals() {
  for (const int signal_number :
       {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE, SIGXCPU, SIGXFSZ, SIGBUS, SIGSEGV, SIGABRT}) {
    struct sigaction current{};
    sigaction(signal_number, nullptr, &current);
    if (current.sa_handler == SIG_DFL) std::signal(signal_number, remove_and_die);
  }
}

std::string random_name() {
  std::random_device random;
  return fmt::format(".cuexpr-{:08x}{:08x}.tmp", random(), random());
}

}  // namespace

// The name is registered before the file exists, so that no signal can fall between the two.
TemporaryFile::TemporaryFile(const std::filesystem::path& folder)
    : path_(folder / random_name()),
      registered_(
          std::ranges::find_if(pending_paths, [](const auto& path) { return path == nullptr; })) {
  assert(registered_ != pending_paths.end());
  *registered_ = path();
  catch_fatal_signals();
}

void TemporaryFile::remove_pending() noexcept {
  for (const char* path : pending_paths) {
    if (path != nullptr) unlink(path);
  }
}

TemporaryFile::~TemporaryFile() {
  unlink(path());
  *registered_ = nullptr;
}

}  // namespace cuexpr::io
