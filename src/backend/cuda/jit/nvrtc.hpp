// NVRTC, loaded when it is first needed. Nothing here needs a GPU.
#pragma once

#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

namespace cuexpr::cuda::jit {

/// Where it is looked for, after CUEXPR_NVRTC and before the loader's path.
std::vector<std::string>& nvrtc_folders();

/// Its version and its file, or why it isn't used.
std::string describe_nvrtc();

/// Whether NVRTC is there, and of the toolkit that built the library. Another version's maths
/// functions may differ from the interpreter's in the last place.
bool may_compile_unasked();

/// Machine code for one GPU generation, such as 90. Throws if NVRTC is missing, if it fails, or if
/// `stop` is requested meanwhile.
std::vector<char> compile_to_cubin(const std::string& source, int compute_capability,
                                   const std::stop_token& stop = {});

/// The same to PTX, for a target such as "sm_90a", and with contraction allowed or not.
std::string compile_to_ptx(const std::string& source, std::string_view target, bool contracts,
                           const std::stop_token& stop = {});

/// Machine code from the functions and variables of a PTX module, with no contraction of its own.
std::vector<char> assemble(std::string_view ptx, std::string_view target,
                           const std::stop_token& stop = {});

}  // namespace cuexpr::cuda::jit
