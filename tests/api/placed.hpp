#pragma once

#include <cuexpr/cuexpr.hpp>

#include <utility>
#include <vector>

namespace cuexpr::testing {

/// Elements in either place.
template <class T>
class Placed {
 public:
  Placed(std::vector<T> elements, Place place) : host_(std::move(elements)), place_(place) {
    if (place == Place::Device) device_ = DeviceArray<T>{host_};
  }

  T* data() { return place_ == Place::Host ? host_.data() : device_.data(); }
  ArrayView view() { return {data(), {std::ssize(host_)}, place_}; }
  [[nodiscard]] std::vector<T> read() const {
    return place_ == Place::Host ? host_ : device_.to_host();
  }

 private:
  std::vector<T> host_;
  DeviceArray<T> device_;
  Place place_;
};

}  // namespace cuexpr::testing
