// The version of the headers and of the library. The build reads its own from here.
#pragma once

#define CUEXPR_VERSION_MAJOR 0
#define CUEXPR_VERSION_MINOR 1
#define CUEXPR_VERSION_PATCH 0

namespace cuexpr {

/// The version of the linked library, such as "0.1.0".
const char* version() noexcept;

}  // namespace cuexpr
