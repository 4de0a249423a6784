#include "events.hpp"

#include <cuexpr/error.hpp>

#include <cuda_runtime_api.h>

#include <chrono>
#include <string>
#include <thread>

namespace cuexpr::python {
namespace {

void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  cudaGetLastError();
  throw Error{ErrorKind::Device,
              std::string{"ordering CUDA streams failed: "} + cudaGetErrorString(status)};
}

/// The default stream's handle means that of the current GPU.
class OnGpu {
 public:
  explicit OnGpu(int device) : previous_(current_gpu()), is_other_(previous_ != device) {
    if (is_other_) check(cudaSetDevice(device));
  }
  OnGpu(const OnGpu&) = delete;
  OnGpu& operator=(const OnGpu&) = delete;
  ~OnGpu() {
    if (is_other_) cudaSetDevice(previous_);
  }

 private:
  int previous_;
  bool is_other_;
};

bool is_capturing(Stream stream) {
  cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
  check(cudaStreamIsCapturing(stream, &capture));
  return capture != cudaStreamCaptureStatusNone;
}

}  // namespace

void select_gpu(int device) { check(cudaSetDevice(device)); }

int current_gpu() {
  int device = 0;
  check(cudaGetDevice(&device));
  return device;
}

Event::Event(int device, Stream stream) : device_(device) {
  const OnGpu scope{device};
  is_captured_ = is_capturing(stream);
  check(cudaEventCreateWithFlags(&event_, cudaEventDisableTiming));
  const cudaError_t status = cudaEventRecord(event_, stream);
  if (status != cudaSuccess) cudaEventDestroy(event_);
  check(status);
}

Event::~Event() { cudaEventDestroy(event_); }

void Event::record(Stream stream) {
  const OnGpu scope{device_};
  if (is_capturing(stream)) return;
  check(cudaEventRecord(event_, stream));
  is_captured_ = false;
}

void Event::wait() const {
  // Polling costs a waiter less than cudaEventBlockingSync would cost every record.
  while (!done()) std::this_thread::sleep_for(std::chrono::microseconds{100});
}

void Event::precede(Stream stream) const {
  const OnGpu scope{device_};
  check(cudaStreamWaitEvent(stream, event_, cudaEventWaitDefault));
}

bool Event::done() const {
  if (is_captured_) return true;
  // In the default mode, a query would spoil a capture that another thread is making.
  cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
  cudaThreadExchangeStreamCaptureMode(&mode);
  const cudaError_t status = cudaEventQuery(event_);
  cudaThreadExchangeStreamCaptureMode(&mode);
  if (status != cudaSuccess) cudaGetLastError();
  return status != cudaErrorNotReady;
}

}  // namespace cuexpr::python
