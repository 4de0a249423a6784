#include "backend/cuda/jit/nvrtc.hpp"

#include <cuda_runtime_api.h>
#include <cuexpr/error.hpp>

#include <dlfcn.h>
#include <fmt/format.h>
#include <nvrtc.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <memory>

#include "jit_headers.hpp"

namespace cuexpr::cuda::jit {
namespace {

// clang-format off
#define CUEXPR_NVRTC_FUNCTIONS(X) \
  X(nvrtcVersion) X(nvrtcGetErrorString) X(nvrtcCreateProgram) X(nvrtcDestroyProgram) \
  X(nvrtcSetFlowCallback) X(nvrtcCompileProgram) X(nvrtcGetProgramLogSize) X(nvrtcGetProgramLog) \
  X(nvrtcGetCUBINSize) X(nvrtcGetCUBIN) X(nvrtcGetPTXSize) X(nvrtcGetPTX)
// clang-format on

struct Nvrtc {
#define CUEXPR_MEMBER(name) decltype(&::name) name = nullptr;  // NOLINT(bugprone-macro-parentheses)
  CUEXPR_NVRTC_FUNCTIONS(CUEXPR_MEMBER)  // NOLINT(readability-identifier-naming)
#undef CUEXPR_MEMBER

  void check(nvrtcResult result, const char* call, const std::string& log = {}) const {
    if (result == NVRTC_SUCCESS) return;
    throw Error{ErrorKind::Device, fmt::format("{} failed: {}", call, nvrtcGetErrorString(result)),
                log};
  }
};

std::string version_text(int version) {
  return fmt::format("{}.{}", version / 1000, version % 1000 / 10);
}

void* found(void* address) {
  if (address != nullptr) return address;
  throw Error{ErrorKind::Device, fmt::format("compiling needs NVRTC: {}", dlerror()),
              fmt::format("install NVRTC {}, in Python by the extra cuexpr[jit], or give the "
                          "library's path in CUEXPR_NVRTC",
                          version_text(CUDART_VERSION))};
}

/// NVRTC asks the loader for its second library by name, which succeeds once that is loaded.
bool load_builtins_in(const std::filesystem::path& folder) {
  const auto path = folder / ("libnvrtc-builtins.so." + version_text(CUDART_VERSION));
  return dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL) != nullptr;
}

std::filesystem::path locate_nvrtc() {
  if (const char* given = std::getenv("CUEXPR_NVRTC")) {
    load_builtins_in(std::filesystem::path{given}.parent_path());
    return given;
  }
  const std::string name = fmt::format("libnvrtc.so.{}", CUDART_VERSION / 1000);
  const auto folder = std::ranges::find_if(nvrtc_folders(), load_builtins_in);
  return folder != nvrtc_folders().end() ? *folder + '/' + name : name;
}

const Nvrtc& nvrtc() {
  static const Nvrtc functions = [] {
    void* library = found(dlopen(locate_nvrtc().c_str(), RTLD_NOW | RTLD_LOCAL));
    Nvrtc loaded;
#define CUEXPR_LOAD(name) \
  loaded.name = reinterpret_cast<decltype(loaded.name)>(found(dlsym(library, #name)));
    CUEXPR_NVRTC_FUNCTIONS(CUEXPR_LOAD)
#undef CUEXPR_LOAD
    return loaded;
  }();
  return functions;
}

std::string log_of(nvrtcProgram program) {
  std::size_t size = 0;
  nvrtc().check(nvrtc().nvrtcGetProgramLogSize(program, &size), "nvrtcGetProgramLogSize");
  std::vector<char> log(size + 1);
  nvrtc().check(nvrtc().nvrtcGetProgramLog(program, log.data()), "nvrtcGetProgramLog");
  return log.data();
}

int is_stopped(void* stop, void* /*reserved*/) {
  return static_cast<std::stop_token*>(stop)->stop_requested() ? 1 : 0;
}

/// Gives PTX for an architecture such as "compute_90", and machine code for one such as "sm_90".
std::vector<char> run_compiler(const std::string& source, std::string_view architecture,
                               bool contracts, const std::stop_token& stop) {
  const Nvrtc& api = nvrtc();
  nvrtcProgram program = nullptr;
  api.check(api.nvrtcCreateProgram(&program, source.c_str(), "formula.cu", std::size(header_texts),
                                   header_texts, header_names),
            "nvrtcCreateProgram");
  const std::unique_ptr<nvrtcProgram, decltype(api.nvrtcDestroyProgram)> owner{
      &program, api.nvrtcDestroyProgram};

  std::stop_token token = stop;
  api.check(api.nvrtcSetFlowCallback(program, is_stopped, &token), "nvrtcSetFlowCallback");
  const std::string flag = fmt::format("--gpu-architecture={}", architecture);
  const std::array options{flag.c_str(), contracts ? "--fmad=true" : "--fmad=false", "--std=c++17",
                           "-default-device"};
  const nvrtcResult result = api.nvrtcCompileProgram(program, options.size(), options.data());
  if (result != NVRTC_SUCCESS) api.check(result, "nvrtcCompileProgram", log_of(program));

  const bool is_ptx = architecture.starts_with("compute");
  std::size_t size = 0;
  api.check((is_ptx ? api.nvrtcGetPTXSize : api.nvrtcGetCUBINSize)(program, &size),
            is_ptx ? "nvrtcGetPTXSize" : "nvrtcGetCUBINSize");
  std::vector<char> code(size);
  api.check((is_ptx ? api.nvrtcGetPTX : api.nvrtcGetCUBIN)(program, code.data()),
            is_ptx ? "nvrtcGetPTX" : "nvrtcGetCUBIN");
  return code;
}

int nvrtc_version() {
  int major = 0;
  int minor = 0;
  nvrtc().check(nvrtc().nvrtcVersion(&major, &minor), "nvrtcVersion");
  return 1000 * major + 10 * minor;
}

}  // namespace

std::vector<std::string>& nvrtc_folders() {
  static auto* const folders = new std::vector<std::string>;  // the worker may read it at exit
  return *folders;
}

std::string describe_nvrtc() {
  try {
    Dl_info file{};
    dladdr(reinterpret_cast<void*>(nvrtc().nvrtcVersion), &file);
    std::string text =
        fmt::format("NVRTC {}, in {}", version_text(nvrtc_version()), file.dli_fname);
    if (may_compile_unasked()) return text;
    return fmt::format("{}; used only for the dispatch 'jit', since this build is of CUDA {}", text,
                       version_text(CUDART_VERSION));
  } catch (const Error& error) {
    return fmt::format("none, so formulas are only interpreted ({}; {})", error.message(),
                       error.hint());
  }
}

bool may_compile_unasked() {
  try {
    return nvrtc_version() == CUDART_VERSION;
  } catch (const Error&) {
    return false;
  }
}

std::vector<char> compile_to_cubin(const std::string& source, int compute_capability,
                                   const std::stop_token& stop) {
  // Without contraction, as the interpreter is built. Fast mode's is written into the graph.
  return run_compiler(source, fmt::format("sm_{}", compute_capability), false, stop);
}

std::string compile_to_ptx(const std::string& source, std::string_view target, bool contracts,
                           const std::stop_token& stop) {
  const std::string architecture = fmt::format("compute{}", target.substr(target.find('_')));
  return run_compiler(source, architecture, contracts, stop).data();
}

// NVRTC takes no PTX but inline assembly, which it passes on unread. So the module goes between the
// end of one empty kernel and the start of another. The driver's own assembler would stall other
// threads' launches, and nvJitLink's makes slower, relocatable code.
std::vector<char> assemble(std::string_view ptx, std::string_view target,
                           const std::stop_token& stop) {
  return run_compiler(fmt::format("extern \"C\" __global__ void cuexpr_before() {{\n"
                                  "asm volatile(R\"cuexpr_ptx(ret; }}\n{}.entry cuexpr_after() {{\n"
                                  ")cuexpr_ptx\");\n}}\n",
                                  ptx),
                      target, false, stop);
}

}  // namespace cuexpr::cuda::jit
