// exit_while_compiling MILLISECONDS [later]  leaves main that long into a background compile that
// never ends by itself: the first, or a later one from another thread. It must exit with 0.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <future>
#include <string>
#include <thread>

#include "compiler/compiled.hpp"
#include "cuda/jit/nvrtc.hpp"
#include "cuda/jit/source.hpp"
#include "cuda/jit/worker.hpp"

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  using namespace cuexpr::cuda::jit;
  const std::chrono::milliseconds delay{std::stoi(argv[1])};
  const bool later = argc > 2;
  std::string text = "x";
  for (int term = 0; term < 100; ++term) text += "+sin(x*" + std::to_string(term) + ")";
  const std::string source = generate_source(cuexpr::testing::compiled(text)).text;

  if (later) run_in_background([](const std::stop_token&) { compile_to_cubin("", 90); });
  std::promise<void> started;
  run_in_background([source, &started](const std::stop_token& stop) {
    started.set_value();
    try {
      for (;;) compile_to_cubin(source, 90, stop);
    } catch (const std::exception& error) {
      if (stop.stop_requested()) return;
      std::fputs(error.what(), stderr);
      std::abort();
    }
  });
  started.get_future().wait();
  std::this_thread::sleep_for(delay);
  if (later) std::thread{[] { std::exit(0); }}.join();
}
