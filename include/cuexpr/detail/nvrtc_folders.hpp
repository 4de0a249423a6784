// Lets a front end say where its own packages keep NVRTC.
#pragma once

#include <string>
#include <vector>

namespace cuexpr::detail {

/// They are searched before the loader's path, for the version that built the library. It must be
/// called before any formula is evaluated.
void set_nvrtc_folders(std::vector<std::string> folders);

}  // namespace cuexpr::detail
