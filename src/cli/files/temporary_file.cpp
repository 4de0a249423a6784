#include "cli/files/temporary_file.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <atomic>
#include <cassert>
#include <csignal>
#include <random>

namespace cuexpr::io {
namespace {

std::atomic<const char*> pending_path{nullptr};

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
TemporaryFile::TemporaryFile(const std::filesystem::path& folder) : path_(folder / random_name()) {
  assert(pending_path.load() == nullptr);
  pending_path = path();
  catch_fatal_signals();
}

void TemporaryFile::remove_pending() noexcept {
  if (const char* path = pending_path.load()) unlink(path);
}

TemporaryFile::~TemporaryFile() {
  unlink(path());
  pending_path = nullptr;
}

}  // namespace cuexpr::io
