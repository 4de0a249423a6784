// What a kernel receives of a DeviceFunction: plain data, passed by value.
#pragma once

#include <cuexpr/detail/embed/call_sites.cuh>
#include <cuexpr/detail/embed/point_machine.cuh>
#include <cuexpr/detail/embed/user_functions.cuh>

#include <type_traits>
#include <utility>

namespace cuexpr {

/// Several points that share each dispatch of one call. Four are usually best.
template <class T, int Count>
struct alignas(alignof(detail::Packet<T, Count>)) Points {
  static_assert(Count == 1 || Count == 2 || Count == 4 || Count == 8);
  T values[Count];

  CUEXPR_INLINE T& operator[](int point) { return values[point]; }
  CUEXPR_INLINE const T& operator[](int point) const { return values[point]; }
};

/// Makes room for a large formula, as in `DeviceFunction<double, Capacity<200, 500>>`. A view holds
/// every parameter, and each interpreted call has local memory for every value live at once.
template <int Parameters, int Values>
struct Capacity {
  static_assert(Parameters >= 1 && Parameters <= detail::most_point_parameters);
  static_assert(Values >= detail::frame_slots && Values <= detail::most_point_values);
  static constexpr int parameters = Parameters;
  static constexpr int values = Values;
};

namespace detail {

/// Sorts out what follows a function's type: perhaps a Capacity, and then any functors.
template <class... Functors>
struct ExtrasOf {
  using Room = Capacity<frame_parameters, 48>;
  template <class Base>
  using Layout = WithFunctors<Base, Functors...>;

  static const UserFunction* functions() {
    return sizeof...(Functors) > 0 ? user_functions<Functors...>.data() : nullptr;
  }
  template <class T>
  static __device__ __forceinline__ void offer_operations() {
    sites::offer_operations<T, Functors...>(std::make_integer_sequence<int, sizeof...(Functors)>{});
  }
};
template <int Parameters, int Values, class... Functors>
struct ExtrasOf<Capacity<Parameters, Values>, Functors...> : ExtrasOf<Functors...> {
  using Room = Capacity<Parameters, Values>;
};

template <class T, class Element>
inline constexpr int points_in = std::is_same_v<Element, T> ? 1 : 0;
template <class T, int Count>
inline constexpr int points_in<T, Points<T, Count>> = Count;

template <class Array>
using ElementIn = std::remove_pointer_t<std::decay_t<Array>>;
/// 0 for a pointer.
template <class Array>
inline constexpr int length_of = static_cast<int>(std::extent_v<std::remove_reference_t<Array>>);

/// Whether these are a call's arguments and outputs, as arrays or pointers.
template <class T, class In, class Out>
inline constexpr bool are_arrays =
    std::is_pointer_v<std::decay_t<Out>> && points_in<T, ElementIn<Out>> != 0 &&
    std::is_convertible_v<In, const ElementIn<Out>*>;

}  // namespace detail

template <class T, class... Extras>
class DeviceFunctionArray;
template <class T, class... Extras>
class FunctionArrayView;
template <int Arity, class View, int Outputs>
struct CheckedView;

/// Calls a formula, in device or host code, for as long as its owner lives. It uses no shared
/// memory and no barrier, so it works in divergent code and with any shape of block.
///
/// With too few or too many values, a call throws on the host and gives NaN in a kernel. A
/// CheckedView rules that out.
template <class T, class... Extras>
class FunctionView {
 public:
  using Number = T;

  /// For a function with one output and up to 12 arguments.
  template <class... Numbers, std::enable_if_t<(std::is_arithmetic_v<Numbers> && ...), int> = 0>
  CUEXPR_INLINE T operator()(Numbers... arguments) const {
    return call<1>(Points<T, 1>{{static_cast<T>(arguments)}}...)[0];
  }
  template <int Count, class... More>
  CUEXPR_INLINE Points<T, Count> operator()(const Points<T, Count>& first,
                                            const More&... more) const {
    return call<Count>(first, more...);
  }

  /// For any number of arguments and outputs, as two arrays of T or of Points, or pointers to them.
  /// They must not overlap.
  template <class In, class Out, std::enable_if_t<detail::are_arrays<T, In, Out>, int> = 0>
  CUEXPR_INLINE void operator()(In&& arguments, Out&& outputs) const {
    using Element = detail::ElementIn<Out>;
    if constexpr (detail::length_of<In> > 0 && detail::length_of<Out> > 0) {
      call_on_lengths<detail::length_of<In>, detail::length_of<Out>, detail::SiteForm::Roomy,
                      Element>(arguments, outputs);
    } else {
      call_on_pointers<Element>(arguments, outputs);
    }
  }

  [[nodiscard]] CUEXPR_INLINE int argument_count() const { return arguments_; }
  [[nodiscard]] CUEXPR_INLINE int output_count() const { return outputs_; }

 private:
  friend class DeviceFunctionArray<T, Extras...>;
  friend class FunctionArrayView<T, Extras...>;
  template <int, class, int>
  friend struct CheckedView;

  using Own = detail::ExtrasOf<Extras...>;
  using Room = typename Own::Room;
  using Cell = detail::Bits<T>;
  template <int Count>
  using Layout = typename Own::template Layout<detail::PointLayout<Cell, Count>>;
  template <int Count>
  using Chunk = detail::Packet<Cell, Count>;

  static constexpr int further_parameters =
      Room::parameters > detail::frame_parameters ? Room::parameters - detail::frame_parameters : 0;
  static constexpr int frame_size = further_parameters + Room::values;

  template <int Count>
  static CUEXPR_INLINE Chunk<Count> repeated(T value) {
    Chunk<Count> chunk;
    for (Cell& cell : chunk.items) cell = detail::bit_cast<Cell>(value);
    return chunk;
  }

  template <int Count>
  [[nodiscard]] CUEXPR_INLINE Chunk<Count> refuse([[maybe_unused]] detail::CallCounts given) const {
#ifdef __CUDA_ARCH__
    return repeated<Count>(detail::math::not_a_number<T>());
#else
    detail::refuse_call(given, {arguments_, outputs_});
#endif
  }

  template <int Count, class... Arguments>
  CUEXPR_INLINE Points<T, Count> call(const Arguments&... arguments) const {
    using Element = Points<T, Count>;
    constexpr int arity = sizeof...(arguments);
    static_assert(arity <= detail::frame_arguments, "pass more than 12 arguments as an array");
    static_assert((std::is_same_v<Arguments, Element> && ...),
                  "all arguments must be Points of one type");
    if constexpr (detail::sites::are_marked) {
      const Element given[] = {arguments..., {}};
      Element result{};
      if (call_pasted<arity, 1, detail::SiteForm::Exact>(given, &result)) return result;
    }
    if (arguments_ != arity || outputs_ != 1)
      return detail::bit_cast<Element>(refuse<Count>({arity, 1}));
    Chunk<Count> frame[frame_size];
    Chunk<Count>* const slots = frame + further_parameters;
    [[maybe_unused]] int slot = 0;
    ((slots[slot++] = detail::bit_cast<Chunk<Count>>(arguments)), ...);
    return detail::bit_cast<Element>(run<Count>(slots, nullptr, nullptr));
  }

  template <int Arguments, int Outputs, detail::SiteForm Form, class Element>
  CUEXPR_INLINE void call_on_lengths(const Element* arguments, Element* outputs) const {
    constexpr bool in_registers =
        detail::sites::are_marked && Arguments + Outputs <= detail::most_site_registers;
    if constexpr (in_registers) {
      if (call_pasted<Arguments, Outputs, Form>(arguments, outputs)) return;
    }
    if (arguments_ > Arguments || outputs_ > Outputs) {
      const auto nan = refuse<detail::points_in<T, Element>>({Arguments, Outputs});
      for (int index = 0; index < Outputs; ++index) outputs[index] = detail::bit_cast<Element>(nan);
    } else if constexpr (in_registers) {
      // The interpreter gets copies. Otherwise the caller's arrays could not stay in registers.
      Element copies[Arguments + Outputs];
      CUEXPR_UNROLL
      for (int index = 0; index < Arguments; ++index) copies[index] = arguments[index];
      interpret(copies, copies + Arguments);
      CUEXPR_UNROLL
      for (int index = 0; index < Outputs; ++index) {
        if (Form == detail::SiteForm::Exact || index < outputs_)
          outputs[index] = copies[Arguments + index];
      }
    } else {
      call_on_pointers(arguments, outputs);
    }
  }

  template <class Element>
  CUEXPR_INLINE void call_on_pointers(const Element* arguments, Element* outputs) const {
    if constexpr (detail::sites::are_marked) {
      if (call_pasted<0, 0, detail::SiteForm::Memory>(arguments, outputs)) return;
    }
    interpret(arguments, outputs);
  }

  /// Does nothing, and returns false, unless the kernel has been specialised for this function.
  template <int Arguments, int Outputs, detail::SiteForm Form, class Element>
  CUEXPR_INLINE bool call_pasted([[maybe_unused]] const Element* arguments,
                                 [[maybe_unused]] Element* outputs) const {
    bool is_done = false;
#ifdef __CUDA_ARCH__
    namespace sites = detail::sites;
    using std::make_integer_sequence;
    constexpr int count = detail::points_in<T, Element>;
    CUEXPR_UNROLL
    for (int point = 0; point < count; ++point) {
      const T* const in = reinterpret_cast<const T*>(arguments) + point;
      T* const out = reinterpret_cast<T*>(outputs) + point;
      sites::put_function(start_, parameters_, make_integer_sequence<int, Room::parameters>{});
      Own::template offer_operations<T>();
      if constexpr (Form == detail::SiteForm::Memory) {
        is_done = sites::call_in_memory<count>(id_, in, out);
      } else {
        is_done = sites::call_in_registers<Form, count>(id_, in, out,
                                                        make_integer_sequence<int, Arguments>{},
                                                        make_integer_sequence<int, Outputs>{});
      }
    }
#endif
    return is_done;
  }

  template <class Element>
  CUEXPR_INLINE void interpret(const Element* arguments, Element* outputs) const {
    constexpr int count = detail::points_in<T, Element>;
    Chunk<count> frame[frame_size];
    Chunk<count>* const slots = frame + further_parameters;
    // GCC unrolls this to its limit, and then warns of a caller's shorter array.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Warray-bounds"
    for (int slot = 0; slot < arguments_ && slot < detail::frame_arguments; ++slot) {
      slots[slot] = detail::bit_cast<Chunk<count>>(arguments[slot]);
    }
#pragma GCC diagnostic pop
    const Chunk<count> last = run<count>(slots, arguments, outputs);
    if (outputs_ == 1) *outputs = detail::bit_cast<Element>(last);
  }

  template <int Count>
  CUEXPR_INLINE Chunk<Count> run(Chunk<Count>* slots, const void* arguments, void* outputs) const {
    // Any index that is not a constant would move the whole view to local memory.
    CUEXPR_UNROLL
    for (int index = 0; index < Room::parameters; ++index) {
      if (index >= parameter_count_) break;
      slots[detail::place_of_parameter(index)] = repeated<Count>(parameters_[index]);
    }
    return detail::run_points<Layout<Count>>(code() + start_, slots, arguments, outputs);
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
  detail::UInt64 id_ = 0;
  unsigned start_ = 0;
  int arguments_ = 0;
  int outputs_ = 0;
  int parameter_count_ = 0;
  T parameters_[Room::parameters]{};
};

/// Many functions, of which each thread picks its own: `view[index](t, y)`.
template <class T, class... Extras>
class FunctionArrayView {
 public:
  using Number = T;

  /// An index beyond the end gives a function whose every output is NaN.
  CUEXPR_INLINE FunctionView<T, Extras...> operator[](std::size_t index) const {
    FunctionView<T, Extras...> function = first_;
    function.start_ = static_cast<unsigned>(first_.code()[index < size_ ? index : size_].value);
    return function;
  }
  [[nodiscard]] CUEXPR_INLINE std::size_t size() const { return size_; }

 private:
  friend class DeviceFunctionArray<T, Extras...>;

  FunctionView<T, Extras...> first_;
  std::size_t size_ = 0;
};

/// A view whose numbers of arguments and outputs were checked on the host, and are checked at each
/// use by the compiler.
template <int Arity, class View, int Outputs = 1>
struct CheckedView {
  /// Takes numbers, or Points.
  template <class... Values, std::enable_if_t<!(std::is_pointer_v<Values> || ...), int> = 0>
  CUEXPR_INLINE auto operator()(Values... arguments) const {
    static_assert(sizeof...(arguments) == Arity, "the wrong number of arguments");
    static_assert(Outputs == 1, "several outputs need a call with two arrays");
    return view(arguments...);
  }

  template <class In, class Out, std::enable_if_t<std::is_pointer_v<std::decay_t<Out>>, int> = 0>
  CUEXPR_INLINE void operator()(In&& arguments, Out&& outputs) const {
    using detail::length_of;
    static_assert(detail::are_arrays<typename View::Number, In, Out>,
                  "both arrays must be of the function's type, or of Points of it");
    static_assert(length_of<In> == 0 || length_of<In> >= Arity, "too few arguments");
    static_assert(length_of<Out> == 0 || length_of<Out> >= Outputs, "too few outputs");
    view.template call_on_lengths<Arity, Outputs, detail::SiteForm::Exact, detail::ElementIn<Out>>(
        arguments, outputs);
  }

  /// One function of an array.
  CUEXPR_INLINE auto operator[](std::size_t index) const {
    return CheckedView<Arity, decltype(view[index]), Outputs>{view[index]};
  }

  View view;
};

}  // namespace cuexpr
