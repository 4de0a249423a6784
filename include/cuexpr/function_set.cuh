// Operations of your own, callable by name from formula text.
#pragma once

#include <cuexpr/detail/embed/user_functions.cuh>
#include <cuexpr/options.hpp>

namespace cuexpr {

/// Makes functors into a value for `FormulaOptions::functions`. A functor has no state, a member
/// `static constexpr const char* name`, and a `__host__ __device__` call operator with one to three
/// parameters. It is called with floats or with doubles, as `sin` is.
///
/// This builds the array interpreter in the calling file, under that file's compiler flags.
template <class... Functors>
FunctionSet function_set() {
  static_assert(sizeof...(Functors) > 0 && sizeof...(Functors) <= detail::most_user_functions,
                "a function set has 1 to 32 functors");
  static_assert(((detail::arity_of_functor<Functors> > 0) && ...),
                "a functor's const call operator must take one to three numbers");
  static_assert((std::is_empty_v<Functors> && ...), "pass a functor's state as an argument");
  static constexpr detail::FunctionTable table{
      detail::user_functions<Functors...>.data(), sizeof...(Functors),
      detail::find_kernel<Functors...>, detail::fingerprint};
  return FunctionSet{table};
}

}  // namespace cuexpr
