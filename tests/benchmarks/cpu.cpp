// What cpu.py loads, so that cuexpr and its peers work on the very same arrays.
#include <cuexpr/cuexpr.hpp>

#include <cstdint>
#include <cstdio>
#include <exception>
#include <map>
#include <string>

namespace {

struct NamedArray {
  const char* name;
  void* data;
  std::int64_t element_bytes;
  std::int64_t axes;
  const std::int64_t* shape;
  const std::int64_t* strides;

  [[nodiscard]] cuexpr::ArrayView view() const {
    return {data, element_bytes == 4 ? cuexpr::DType::Float32 : cuexpr::DType::Float64,
            cuexpr::Shape(shape, shape + axes), cuexpr::Place::Host,
            cuexpr::Strides(strides, strides + axes)};
  }
};

}  // namespace

/// The last array is the output. Like numexpr, this compiles each formula once.
extern "C" bool evaluate_on_cpu(const char* text, const NamedArray* arrays, int count,
                                int threads) {
  static std::map<std::string, cuexpr::Formula> formulas;
  try {
    cuexpr::Inputs inputs;
    for (int index = 0; index + 1 < count; ++index) {
      inputs.emplace_back(arrays[index].name, arrays[index].view());
    }
    const cuexpr::Formula& formula = formulas.try_emplace(text, text).first->second;
    formula.evaluate(inputs, arrays[count - 1].view(),
                     {.device = cuexpr::Device::Cpu, .threads = threads});
    return true;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return false;
  }
}
