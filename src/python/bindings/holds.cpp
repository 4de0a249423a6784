#include "holds.hpp"

#include "calls.hpp"

namespace cuexpr::python {
namespace {

Hold* renewable = nullptr;

}  // namespace

Hold::Hold(const nb::list& arrays, int gpu, std::uintptr_t stream)
    : gpu_(gpu), stream_(stream), event_(detail::record_event(gpu, stream_at(stream))) {
  for (const nb::handle array : arrays) arrays_.emplace_back(array);
}

Hold::~Hold() {
  if (renewable == this) renewable = nullptr;
}

bool Hold::renew(const nb::list& arrays, int gpu, std::uintptr_t stream) {
  Hold* const hold = renewable;
  if (hold == nullptr || hold->is_done_ || hold->gpu_ != gpu || hold->stream_ != stream ||
      hold->thread_ != std::this_thread::get_id() || hold->arrays_.size() != arrays.size())
    return false;
  auto held = hold->arrays_.begin();
  for (const nb::handle array : arrays) {
    if (!(*held++)().is(array)) return false;
  }
  hold->event_->record(stream_at(stream));
  return true;
}

void Hold::make_renewable() { renewable = this; }

bool Hold::done() {
  is_done_ = is_done_ || event_->done();
  return is_done_;
}

void Hold::wait() const {
  const WithoutGil released;
  event_->wait();
}

}  // namespace cuexpr::python
