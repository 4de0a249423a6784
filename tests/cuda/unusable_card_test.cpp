// The card says that it has no kernel image, or no memory pools.
#include <cuda_runtime_api.h>
#include <doctest/doctest.h>
#include <cuexpr/cuexpr.hpp>

#include <string>

#include "api/refusal.hpp"
#include "api/values.hpp"
#include "support/gpu.hpp"
#include "support/wrap.hpp"

namespace cuexpr::testing {
namespace {

bool has_image = true;
bool has_pools = true;

}  // namespace

CUEXPR_WRAP(cudaFuncGetAttributes, cudaFuncAttributes* attributes, const void* entry) {
  return has_image ? __real_cudaFuncGetAttributes(attributes, entry)
                   : cudaErrorNoKernelImageForDevice;
}

CUEXPR_WRAP(cudaDeviceGetAttribute, int* value, cudaDeviceAttr attribute, int device) {
  const cudaError_t status = __real_cudaDeviceGetAttribute(value, attribute, device);
  if (attribute == cudaDevAttrMemoryPoolsSupported && !has_pools) *value = 0;
  return status;
}

namespace {

/// A job that is worth sending to a GPU, by each kind of call.
void check_devices(Device expected, Device asked = Device::Auto) {
  std::string text = "x";
  for (int depth = 0; depth < 40; ++depth) text.insert(0, "sin(").append(")");
  const Doubles x(1 << 20);
  Doubles y(x.size(), 1);
  const CallOptions options{.device = asked, .threads = 1};
  const CallInfo info =
      Formula{text}.evaluate({{"x", x}}, y, options);  // CHECK would catch its error
  CHECK(info.device == expected);
  CHECK(y == x);
  CHECK(Batch{{text}}.evaluate({{"x", x}}, y, {}, options).device == expected);
}

TEST_CASE("no kernel image, and then no memory pools") {
  if (!gpu_or_skip()) return;
  has_image = false;
  check_devices(Device::Cpu);
  check_refused(ErrorKind::Device, {"no kernel image", "rebuild", "CUDAARCHS="},
                [] { check_devices(Device::Gpu, Device::Gpu); });
  has_image = true;
  has_pools = false;
  check_devices(Device::Cpu);
  check_refused(ErrorKind::Device, {"no memory pools"},
                [] { check_devices(Device::Gpu, Device::Gpu); });
  has_pools = true;
  check_devices(Device::Gpu);
}

}  // namespace
}  // namespace cuexpr::testing
