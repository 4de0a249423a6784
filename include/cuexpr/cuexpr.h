// The C interface. It is C99, and needs no CUDA header.
//
// A function that can fail returns a status, and no exception leaves it. Handles don't change once
// they are made, so threads may share them. No pointer that is passed in is kept.
#ifndef CUEXPR_CUEXPR_H
#define CUEXPR_CUEXPR_H

// NOLINTBEGIN(modernize-*,readability-identifier-naming): this is C
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum cuexpr_status {
  CUEXPR_OK = 0,
  CUEXPR_SYNTAX_ERROR = 1,    ///< The text is not a formula, or is an ambiguous one.
  CUEXPR_NAME_ERROR = 2,      ///< An unknown function or output, or a missing input.
  CUEXPR_TYPE_ERROR = 3,      ///< An operation or an output cannot take the type it is given.
  CUEXPR_SHAPE_ERROR = 4,     ///< The arrays' shapes don't go together.
  CUEXPR_VALUE_ERROR = 5,     ///< A literal or a number is out of range where it is used.
  CUEXPR_LIMIT_ERROR = 6,     ///< One of the documented limits is exceeded.
  CUEXPR_ARGUMENT_ERROR = 7,  ///< A null pointer, a wrong count, or an unusable option.
  CUEXPR_DEVICE_ERROR = 8,    ///< There is no usable GPU, or a CUDA call failed.
  CUEXPR_MEMORY_ERROR = 9,    ///< Memory ran out. The next call can succeed.
  CUEXPR_OTHER_ERROR = 10     ///< The system refused something else, such as a thread.
} cuexpr_status;

/// The report of this thread's last failure: its cause, an excerpt of the formula and a hint. It is
/// valid until the thread's next failure, and empty before its first.
const char* cuexpr_error_message(void);
/// Where in the formula that failure is, counting from 1, or 0 if it has no place there.
size_t cuexpr_error_line(void);
size_t cuexpr_error_column(void);

/// Of the linked library, such as "0.1.0".
const char* cuexpr_version(void);
/// Fails, with the reason, if there is no GPU to use.
cuexpr_status cuexpr_check_gpu(void);
/// Waits for the work queued on a `cudaStream_t`, and fails if any of it did.
cuexpr_status cuexpr_synchronize(void* stream);

enum cuexpr_dtype {
  CUEXPR_NUMBER = 0,  ///< No array, but a number that takes the type of the arrays that it meets.
  CUEXPR_BOOL = 1,
  CUEXPR_INT8 = 2,
  CUEXPR_INT16 = 3,
  CUEXPR_INT32 = 4,
  CUEXPR_INT64 = 5,
  CUEXPR_UINT8 = 6,
  CUEXPR_UINT16 = 7,
  CUEXPR_UINT32 = 8,
  CUEXPR_UINT64 = 9,
  CUEXPR_FLOAT16 = 10,
  CUEXPR_BFLOAT16 = 11,
  CUEXPR_FLOAT32 = 12,
  CUEXPR_FLOAT64 = 13,
  CUEXPR_COMPLEX64 = 14,
  CUEXPR_COMPLEX128 = 15
};
enum cuexpr_place { CUEXPR_ON_HOST = 0, CUEXPR_ON_DEVICE = 1 };
enum cuexpr_device { CUEXPR_AUTO = 0, CUEXPR_GPU = 1, CUEXPR_CPU = 2 };
enum { CUEXPR_MOST_AXES = 32 };

/// An input or an output. Fields that you don't need must be zero.
typedef struct cuexpr_array {
  const char* name;  ///< For an output, null or empty means the last statement.
  const void* data;  ///< An output's is written.
  int dtype;         ///< A cuexpr_dtype.
  int place;         ///< A cuexpr_place.
  size_t rank;
  const int64_t* shape;
  const int64_t* strides;           ///< In bytes. Null means contiguous, in C order.
  const struct cuexpr_array* mask;  ///< Bools or bytes, not zero where an element is missing.
  double number;                    ///< For CUEXPR_NUMBER.
} cuexpr_array;

/// The array to allocate for a result.
typedef struct cuexpr_result_info {
  int dtype;
  int may_be_missing;  ///< If so, an output of integers or bools needs a mask.
  size_t rank;
  int64_t shape[CUEXPR_MOST_AXES];
} cuexpr_result_info;

/// Zero is each field's default, and a null pointer means all the defaults.
typedef struct cuexpr_formula_options {
  int dtype;  ///< CUEXPR_FLOAT32 or CUEXPR_FLOAT64, to do the arithmetic in that type.
  int fast;   ///< Whether to trade a little accuracy for speed.
} cuexpr_formula_options;

/// As above.
typedef struct cuexpr_call_options {
  void* stream;  ///< A `cudaStream_t`. With all arrays on the device, a call queues its work there.
  int device;    ///< A cuexpr_device.
  int threads;   ///< The most host threads to use.
} cuexpr_call_options;

typedef struct cuexpr_formula cuexpr_formula;

/// After a failure `*formula` is null.
cuexpr_status cuexpr_parse(const char* text, const cuexpr_formula_options* options,
                           cuexpr_formula** formula);
/// Does nothing with a null pointer. Work that is still queued is not affected.
void cuexpr_free_formula(cuexpr_formula* formula);

/// The names that need a value, in order of first use. They last as long as the formula.
cuexpr_status cuexpr_variables(const cuexpr_formula* formula, const char* const** names,
                               size_t* count);

/// The type and shape of the assigned name `output`, or of the last statement if that is null.
cuexpr_status cuexpr_result(const cuexpr_formula* formula, const cuexpr_array* inputs,
                            size_t input_count, const char* output, cuexpr_result_info* info);

/// Writes all the outputs in one pass. They may overlap the inputs.
cuexpr_status cuexpr_evaluate(const cuexpr_formula* formula, const cuexpr_array* inputs,
                              size_t input_count, const cuexpr_array* outputs, size_t output_count,
                              const cuexpr_call_options* options);

/// A formula as a function of doubles, for calls at one point on the host.
typedef struct cuexpr_function cuexpr_function;

/// `outputs` are assigned names. With none, the one output is the last statement. The function may
/// outlive the formula. After a failure `*function` is null.
cuexpr_status cuexpr_make_function(const cuexpr_formula* formula, const char* const* arguments,
                                   size_t argument_count, const char* const* outputs,
                                   size_t output_count, cuexpr_function** function);
/// Does nothing with a null pointer.
void cuexpr_free_function(cuexpr_function* function);

/// The counts must be the function's, and the two arrays must not overlap. It allocates nothing.
cuexpr_status cuexpr_call(const cuexpr_function* function, const double* arguments,
                          size_t argument_count, double* outputs, size_t output_count);

#ifdef __cplusplus
}
#endif
// NOLINTEND(modernize-*,readability-identifier-naming)

#endif
