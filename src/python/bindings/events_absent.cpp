// Takes the place of events.cpp in a build without CUDA.
#include <cuexpr/error.hpp>

#include "events.hpp"

namespace cuexpr::python {

int current_gpu() { throw Error{ErrorKind::Device, "there is no GPU to use: " + why_no_gpu()}; }

Event::Event(int /*device*/, Stream /*stream*/) : device_(current_gpu()) {}

Event::~Event() = default;

void select_gpu(int /*device*/) { current_gpu(); }

void Event::record(Stream /*stream*/) {}

void Event::wait() const {}

void Event::precede(Stream /*stream*/) const {}

bool Event::done() const { return true; }

}  // namespace cuexpr::python
