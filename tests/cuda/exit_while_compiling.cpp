// exit_while_compiling MILLISECONDS first|later main|other  ends the process that long into a
// background compile that never ends by itself, from the main thread or another. It must give 0.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <future>
#include <string>
#include <thread>

#include "backend/cuda/jit/nvrtc.hpp"
#include "backend/cuda/jit/source.hpp"
#include "backend/cuda/jit/worker.hpp"
#include "compiler/compiled.hpp"

int main(int /*argc*/, char** argv) {  // NOLINT(bugprone-exception-escape)
  using namespace cuexpr::cuda::jit;
  const std::chrono::milliseconds delay{std::stoi(argv[1])};
  const bool later = argv[2] == std::string{"later"};
  std::string text = "x";
  for (int term = 0; term < 100; ++term) text += "+sin(x*" + std::to_string(term) + ")";
  const std::string source = generate_source(cuexpr::testing::compiled(text)).text;

  // A comment makes each text new, so that NVRTC's cache on disk doesn't answer for it.
  const auto compile = [source](const std::stop_token& stop) {
    const auto now = std::chrono::system_clock::now().time_since_epoch().count();
    compile_to_cubin(source + "// " + std::to_string(now), 90, stop);
  };
  if (later) run_in_background(compile);
  std::promise<void> started;
  run_in_background([compile, &started](const std::stop_token& stop) {
    started.set_value();
    try {
      for (;;) compile(stop);
    } catch (const std::exception& error) {
      if (stop.stop_requested()) return;
      std::fputs(error.what(), stderr);
      std::abort();
    }
  });
  started.get_future().wait();
  std::this_thread::sleep_for(delay);
  if (argv[3] == std::string{"other"}) std::thread{[] { std::exit(0); }}.join();
}
