// What a kernel receives of a DeviceFunction: plain data, passed by value.
#pragma once

#include <cuexpr/detail/embed/point_machine.cuh>
#include <cuexpr/detail/embed/user_functions.cuh>

#include <type_traits>

namespace cuexpr {

/// Several points that share each dispatch of one call. Four are usually best.
template <class T, int Count>
struct alignas(alignof(detail::Packet<T, Count>)) Points {
  static_assert(Count == 1 || Count == 2 || Count == 4 || Count == 8);
  T values[Count];

  CUEXPR_INLINE T& operator[](int point) { return values[point]; }
  CUEXPR_INLINE const T& operator[](int point) const { return values[point]; }
};

template <class T, class... Functors>
class DeviceFunctionArray;
template <class T, class... Functors>
class FunctionArrayView;

/// Calls a formula, in device or host code, for as long as its owner lives. It uses no shared
/// memory and no barrier, so it works in divergent code and with any shape of block.
template <class T, class... Functors>
class FunctionView {
 public:
  /// For a function with one output and up to 12 arguments. With the wrong number of either, it
  /// throws on the host and gives NaN in a kernel; `DeviceFunction::view<N>` checks beforehand.
  template <class... Numbers, std::enable_if_t<(std::is_arithmetic_v<Numbers> && ...), int> = 0>
  CUEXPR_INLINE T operator()(Numbers... arguments) const {
    return call<1>(Points<T, 1>{{static_cast<T>(arguments)}}...)[0];
  }
  template <int Count, class... More>
  CUEXPR_INLINE Points<T, Count> operator()(const Points<T, Count>& first,
                                            const More&... more) const {
    return call<Count>(first, more...);
  }

  /// For any number of arguments and outputs. The two arrays must not overlap.
  CUEXPR_INLINE void operator()(const T* arguments, T* outputs) const {
    call_on_arrays<1>(arguments, outputs);
  }
  template <int Count>
  CUEXPR_INLINE void operator()(const Points<T, Count>* arguments,
                                Points<T, Count>* outputs) const {
    call_on_arrays<Count>(arguments, outputs);
  }

  [[nodiscard]] CUEXPR_INLINE int argument_count() const { return arguments_; }
  [[nodiscard]] CUEXPR_INLINE int output_count() const { return outputs_; }

 private:
  friend class DeviceFunctionArray<T, Functors...>;
  friend class FunctionArrayView<T, Functors...>;

  using Cell = detail::Bits<T>;
  template <int Count>
  using Layout = detail::WithFunctors<detail::PointLayout<Cell, Count>, Functors...>;
  template <int Count>
  using Chunk = detail::Packet<Cell, Count>;

  template <int Count>
  static CUEXPR_INLINE Chunk<Count> repeated(T value) {
    Chunk<Count> chunk;
    for (Cell& cell : chunk.items) cell = detail::bit_cast<Cell>(value);
    return chunk;
  }

  template <int Count, class... Arguments>
  CUEXPR_INLINE Points<T, Count> call(const Arguments&... arguments) const {
    static_assert(sizeof...(arguments) <= detail::frame_arguments,
                  "pass more than 12 arguments as an array");
    static_assert((std::is_same_v<Arguments, Points<T, Count>> && ...),
                  "all arguments must be Points of one type");
    if (arguments_ != sizeof...(arguments) || outputs_ != 1) {
#ifdef __CUDA_ARCH__
      return detail::bit_cast<Points<T, Count>>(repeated<Count>(detail::math::not_a_number<T>()));
#else
      detail::refuse_call(sizeof...(arguments), arguments_, outputs_);
#endif
    }
    Chunk<Count> frame[detail::frame_size];
    [[maybe_unused]] int slot = 0;
    ((frame[slot++] = detail::bit_cast<Chunk<Count>>(arguments)), ...);
    return detail::bit_cast<Points<T, Count>>(run<Count>(frame, nullptr, nullptr));
  }

  template <int Count, class Element>
  CUEXPR_INLINE void call_on_arrays(const Element* arguments, Element* outputs) const {
    Chunk<Count> frame[detail::frame_size];
    // GCC unrolls this to its limit, and then warns of a caller's shorter array.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Warray-bounds"
    for (int slot = 0; slot < arguments_ && slot < detail::frame_arguments; ++slot) {
      frame[slot] = detail::bit_cast<Chunk<Count>>(arguments[slot]);
    }
#pragma GCC diagnostic pop
    const Chunk<Count> last = run<Count>(frame, arguments, outputs);
    if (outputs_ == 1) *outputs = detail::bit_cast<Element>(last);
  }

  template <int Count>
  CUEXPR_INLINE Chunk<Count> run(Chunk<Count>* frame, const void* arguments, void* outputs) const {
    CUEXPR_UNROLL
    for (int index = 0; index < detail::frame_parameters; ++index) {
      if (index >= parameter_count_) break;
      frame[detail::frame_arguments + index] = repeated<Count>(parameters_[index]);
    }
    return detail::run_points<Layout<Count>>(code() + start_, frame, arguments, outputs);
  }

  [[nodiscard]] CUEXPR_INLINE const detail::Instruction* code() const {
#ifdef __CUDA_ARCH__
    return device_code_;
#else
    return host_code_;
#endif
  }

  const detail::Instruction* device_code_ = nullptr;
  const detail::Instruction* host_code_ = nullptr;
  unsigned start_ = 0;
  int arguments_ = 0;
  int outputs_ = 0;
  int parameter_count_ = 0;
  T parameters_[detail::frame_parameters]{};
};

/// Many functions, of which each thread picks its own: `view[index](t, y)`.
template <class T, class... Functors>
class FunctionArrayView {
 public:
  /// An index beyond the end gives a function whose every output is NaN.
  CUEXPR_INLINE FunctionView<T, Functors...> operator[](std::size_t index) const {
    FunctionView<T, Functors...> function = first_;
    function.start_ = static_cast<unsigned>(first_.code()[index < size_ ? index : size_].value);
    return function;
  }
  [[nodiscard]] CUEXPR_INLINE std::size_t size() const { return size_; }

 private:
  friend class DeviceFunctionArray<T, Functors...>;

  FunctionView<T, Functors...> first_;
  std::size_t size_ = 0;
};

/// A view whose number of arguments was checked on the host, and is checked at each use by the
/// compiler.
template <int Arity, class View>
struct CheckedView {
  template <class... Arguments>
  CUEXPR_INLINE auto operator()(const Arguments&... arguments) const {
    static_assert(sizeof...(arguments) == Arity, "the wrong number of arguments");
    return view(arguments...);
  }

  View view;
};

}  // namespace cuexpr
