// The suite as one would write it by hand: a functor in a kernel with 16-byte accesses, compiled
// with nvcc's default flags.
#include <stdexcept>

#include "gpu_timing.hpp"
#include "suite.hpp"

namespace suite {
namespace {

template <class T>
__device__ T square(T x) {
  return x * x;
}

struct Axpby {
  template <class T>
  __device__ T operator()(T a, T b, T /*c*/, T /*d*/) const {
    return 2 * a + 3 * b;
  }
};

struct Poly {
  template <class T>
  __device__ T operator()(T a, T /*b*/, T /*c*/, T /*d*/) const {
    return ((T(0.25) * a + T(0.75)) * a - T(1.5)) * a - 2;
  }
};

struct Trig {
  template <class T>
  __device__ T operator()(T a, T b, T /*c*/, T /*d*/) const {
    return square(sin(a)) + square(cos(b));
  }
};

struct Gauss {
  template <class T>
  __device__ T operator()(T a, T b, T c, T /*d*/) const {
    return exp(-square((a - b) / c) / 2) / (T(2.5066282746) * c);
  }
};

struct Haversine {
  template <class T>
  __device__ T operator()(T a, T b, T c, T d) const {
    return 12742 *
           asin(sqrt(square(sin((c - a) / 2)) + cos(a) * cos(c) * square(sin((d - b) / 2))));
  }
};

struct BlackScholes {
  template <class T>
  __device__ T operator()(T a, T b, T c, T d) const {
    const T spread = d * sqrt(c);
    const T d1 = (log(a / b) + (T(0.02) + d * d / 2) * c) / spread;
    return a * T(0.5) * (1 + erf(d1 * T(0.70710678))) -
           b * exp(T(-0.02) * c) * T(0.5) * (1 + erf((d1 - spread) * T(0.70710678)));
  }
};

template <int Operations>
struct Chain {
  template <class T>
  __device__ T operator()(T a, T b, T c, T /*d*/) const {
    const T factors[] = {c, b, a};
    T value = a;
#pragma unroll
    for (int link = 0; link < Operations / 4; ++link) {
      value = value * T((61 + 2 * (link % 15)) / 100.0) - (link % 2 == 0 ? c : b);
      value = value * factors[link % 3] + T(2 * (link + 1) / 100.0);
    }
    return value;
  }
};

template <class T>
struct alignas(16) Vector {
  static constexpr int width = 16 / sizeof(T);
  T items[width];
};

constexpr unsigned block_size = 256;

// The compiler drops the load of a column that the functor ignores.
template <class Functor, class T>
__global__ void apply(const Vector<T>* __restrict__ a, const Vector<T>* __restrict__ b,
                      const Vector<T>* __restrict__ c, const Vector<T>* __restrict__ d,
                      Vector<T>* __restrict__ out, std::size_t count) {
  const std::size_t index = std::size_t{blockIdx.x} * block_size + threadIdx.x;
  if (index >= count) return;
  const Vector<T> in[] = {a[index], b[index], c[index], d[index]};
  Vector<T> result;
#pragma unroll
  for (int item = 0; item < Vector<T>::width; ++item) {
    result.items[item] =
        Functor{}(in[0].items[item], in[1].items[item], in[2].items[item], in[3].items[item]);
  }
  out[index] = result;
}

template <class T>
auto kernel_named(std::string_view name) {
  if (name == "axpby") return apply<Axpby, T>;
  if (name == "poly") return apply<Poly, T>;
  if (name == "trig") return apply<Trig, T>;
  if (name == "gauss") return apply<Gauss, T>;
  if (name == "haversine") return apply<Haversine, T>;
  if (name == "black_scholes") return apply<BlackScholes, T>;
  if (name == "chain32") return apply<Chain<32>, T>;
  if (name == "chain128") return apply<Chain<128>, T>;
  throw std::invalid_argument{"no kernel is written for " + std::string{name}};
}

}  // namespace

template <class T>
void run_compiled(std::string_view name, Data<T>& data) {
  const auto vectors = [](cuexpr::DeviceArray<T>& array) {
    return reinterpret_cast<Vector<T>*>(array.data());
  };
  auto& [a, b, c, d] = data.columns;
  const std::size_t count = a.size() / Vector<T>::width;
  kernel_named<T>(
      name)<<<static_cast<unsigned>((count + block_size - 1) / block_size), block_size>>>(
      vectors(a), vectors(b), vectors(c), vectors(d), vectors(data.expected), count);
  check(cudaGetLastError());
}

template <class T>
int compiled_registers(std::string_view name) {
  return registers_of(kernel_named<T>(name));
}

template int compiled_registers<float>(std::string_view);
template int compiled_registers<double>(std::string_view);
template void run_compiled(std::string_view, Data<float>&);
template void run_compiled(std::string_view, Data<double>&);

}  // namespace suite
