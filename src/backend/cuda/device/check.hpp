// Turns a failure of CUDA into an Error.
#pragma once

#include <cuda_runtime_api.h>

#include <string_view>

namespace cuexpr::cuda {

/// Throws an Error that names `call` and the cause, unless `status` is success.
void check(cudaError_t status, std::string_view call);

/// Keeps this thread's housekeeping from breaking a graph that the host program is capturing.
class OutsideCapture {
 public:
  OutsideCapture() { cudaThreadExchangeStreamCaptureMode(&mode_); }
  OutsideCapture(const OutsideCapture&) = delete;
  OutsideCapture& operator=(const OutsideCapture&) = delete;
  ~OutsideCapture() { cudaThreadExchangeStreamCaptureMode(&mode_); }

 private:
  cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
};

}  // namespace cuexpr::cuda
