// StreamEvent, as a CUDA event.
#include <chrono>
#include <thread>

#include "backend/cuda/device/check.hpp"
#include "backend/cuda/device/runtime.hpp"

namespace cuexpr::cuda {
namespace {

/// Each use of a stream selects the GPU, since the default stream's handle means the current one's.
class CudaEvent final : public detail::StreamEvent {
 public:
  CudaEvent(int device, Stream stream) : device_(device) {
    const DeviceScope scope{device};
    is_captured_ = is_being_captured(stream);
    check(cudaEventCreateWithFlags(&event_, cudaEventDisableTiming), "cudaEventCreate");
    const cudaError_t status = cudaEventRecord(event_, stream);
    if (status != cudaSuccess) cudaEventDestroy(event_);
    check(status, "cudaEventRecord");
  }
  CudaEvent(const CudaEvent&) = delete;
  CudaEvent& operator=(const CudaEvent&) = delete;
  ~CudaEvent() override { cudaEventDestroy(event_); }

  void record(Stream stream) override {
    const DeviceScope scope{device_};
    if (is_being_captured(stream)) return;
    check(cudaEventRecord(event_, stream), "cudaEventRecord");
    is_captured_ = false;
  }

  void precede(Stream stream) const override {
    const DeviceScope scope{device_};
    check(cudaStreamWaitEvent(stream, event_, cudaEventWaitDefault), "cudaStreamWaitEvent");
  }

  [[nodiscard]] bool done() const override {
    if (is_captured_) return true;
    const OutsideCapture outside;
    const cudaError_t status = cudaEventQuery(event_);
    if (status != cudaSuccess) cudaGetLastError();
    return status != cudaErrorNotReady;
  }

  void wait() const override {
    // Polling costs a waiter less than cudaEventBlockingSync would cost every record.
    while (!done()) std::this_thread::sleep_for(std::chrono::microseconds{100});
  }

 private:
  cudaEvent_t event_ = nullptr;
  int device_;
  bool is_captured_ = false;
};

}  // namespace

std::unique_ptr<detail::StreamEvent> make_event(int device, Stream stream) {
  return std::make_unique<CudaEvent>(device, stream);
}

}  // namespace cuexpr::cuda
