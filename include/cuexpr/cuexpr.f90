! The Fortran 2018 interface, over cuexpr.h. CMake's target cuexpr::fortran compiles it.
!
! As with allocate's stat, a failure sets the optional argument status to one of the codes below.
! Without that argument it stops the program, with the message.
module cuexpr
  use, intrinsic :: iso_c_binding
  implicit none
  private
  public :: cuexpr_named, cuexpr_number, cuexpr_on_device, cuexpr_synchronize, cuexpr_has_gpu
  public :: cuexpr_error_message, cuexpr_error_line, cuexpr_error_column

  integer, parameter, public :: cuexpr_ok = 0, cuexpr_syntax_error = 1, cuexpr_name_error = 2, &
    cuexpr_type_error = 3, cuexpr_shape_error = 4, cuexpr_value_error = 5, cuexpr_limit_error = 6, &
    cuexpr_argument_error = 7, cuexpr_device_error = 8, cuexpr_memory_error = 9, &
    cuexpr_other_error = 10
  integer, parameter, public :: cuexpr_bool = 1, cuexpr_int32 = 4, cuexpr_int64 = 5, &
    cuexpr_float32 = 12, cuexpr_float64 = 13, cuexpr_complex64 = 14, cuexpr_complex128 = 15
  integer, parameter :: most_axes = 15, longest_name = 255

  ! An input or an output, from cuexpr_named, cuexpr_number or cuexpr_on_device. The name "" means
  ! the formula's last statement. An array's first dimension is axis 0.
  type, public :: cuexpr_array
    private
    ! One more than the longest, so that a longer name is not cut to a valid one.
    character(len=longest_name + 2, kind=c_char) :: name = c_null_char
    type(c_ptr) :: data = c_null_ptr
    integer(c_int) :: dtype = 0, place = 0, rank = 0
    integer(c_int64_t) :: shape(most_axes) = 0, strides(most_axes) = 0
    real(c_double) :: number = 0
  end type

  ! Assignment copies only the handle, so free each formula and function once.
  type, public :: cuexpr_formula
    private
    type(c_ptr) :: handle = c_null_ptr
  contains
    procedure :: parse, variables, evaluate
    procedure :: free => free_formula
  end type

  type, public :: cuexpr_function
    private
    type(c_ptr) :: handle = c_null_ptr
  contains
    procedure :: make, at, call
    procedure :: free => free_function
  end type

  ! The pointer dummies make the compiler insist on a contiguous variable with the target attribute,
  ! since the address of a temporary copy would not last until the call.
  interface cuexpr_named
    module procedure named_bool, named_int32, named_int64, named_float32, named_float64, &
      named_complex64, named_complex128
  end interface

  type, bind(c) :: c_array
    type(c_ptr) :: name, data
    integer(c_int) :: dtype, place
    integer(c_size_t) :: rank
    type(c_ptr) :: shape, strides, mask
    real(c_double) :: number
  end type

  type, bind(c) :: c_call_options
    type(c_ptr) :: stream = c_null_ptr
    integer(c_int) :: device = 0, threads = 0
  end type

  interface
    integer(c_size_t) function cuexpr_error_line() bind(c)
      import
    end function
    integer(c_size_t) function cuexpr_error_column() bind(c)
      import
    end function
    type(c_ptr) function c_error_message() bind(c, name="cuexpr_error_message")
      import
    end function
    integer(c_int) function c_check_gpu() bind(c, name="cuexpr_check_gpu")
      import
    end function
    integer(c_int) function c_synchronize(stream) bind(c, name="cuexpr_synchronize")
      import
      type(c_ptr), value :: stream
    end function
    integer(c_int) function c_parse(text, options, formula) bind(c, name="cuexpr_parse")
      import
      character(kind=c_char), intent(in) :: text(*)
      type(c_ptr), value :: options
      type(c_ptr), intent(out) :: formula
    end function
    subroutine c_free_formula(formula) bind(c, name="cuexpr_free_formula")
      import
      type(c_ptr), value :: formula
    end subroutine
    integer(c_int) function c_variables(formula, names, count) bind(c, name="cuexpr_variables")
      import
      type(c_ptr), value :: formula
      type(c_ptr), intent(out) :: names
      integer(c_size_t), intent(out) :: count
    end function
    integer(c_int) function c_evaluate(formula, inputs, input_count, outputs, output_count, options) &
        bind(c, name="cuexpr_evaluate")
      import
      type(c_ptr), value :: formula
      type(c_array), intent(in) :: inputs(*), outputs(*)
      integer(c_size_t), value :: input_count, output_count
      type(c_call_options), intent(in) :: options
    end function
    integer(c_int) function c_make_function(formula, arguments, argument_count, outputs, output_count, &
        function) bind(c, name="cuexpr_make_function")
      import
      type(c_ptr), value :: formula
      type(c_ptr), intent(in) :: arguments(*), outputs(*)
      integer(c_size_t), value :: argument_count, output_count
      type(c_ptr), intent(out) :: function
    end function
    subroutine c_free_function(function) bind(c, name="cuexpr_free_function")
      import
      type(c_ptr), value :: function
    end subroutine
    integer(c_int) function c_call(function, arguments, argument_count, outputs, output_count) &
        bind(c, name="cuexpr_call")
      import
      type(c_ptr), value :: function
      real(c_double), intent(in) :: arguments(*)
      real(c_double), intent(inout) :: outputs(*)
      integer(c_size_t), value :: argument_count, output_count
    end function
    pure integer(c_size_t) function c_length(text) bind(c, name="strlen")
      import
      type(c_ptr), value :: text
    end function
  end interface

contains

  ! The report of this thread's last failure.
  function cuexpr_error_message() result(message)
    character(len=:), allocatable :: message
    call copy_text(c_error_message(), message)
  end function

  ! If not, the error message says why.
  logical function cuexpr_has_gpu()
    cuexpr_has_gpu = c_check_gpu() == cuexpr_ok
  end function

  subroutine cuexpr_synchronize(stream, status)
    type(c_ptr), intent(in) :: stream
    integer, intent(out), optional :: status
    call report(c_synchronize(stream), status)
  end subroutine

  ! It frees what self held before.
  subroutine parse(self, text, status)
    class(cuexpr_formula), intent(inout) :: self
    character(len=*), intent(in) :: text
    integer, intent(out), optional :: status
    call self%free()
    call report(c_parse(trim(text)//c_null_char, c_null_ptr, self%handle), status)
  end subroutine

  subroutine free_formula(self)
    class(cuexpr_formula), intent(inout) :: self
    call c_free_formula(self%handle)
    self%handle = c_null_ptr
  end subroutine

  ! The names that need a value, in order of first use, and padded with blanks.
  function variables(self, status) result(names)
    class(cuexpr_formula), intent(in) :: self
    integer, intent(out), optional :: status
    character(len=longest_name), allocatable :: names(:)
    character(len=:), allocatable :: name
    type(c_ptr) :: first
    type(c_ptr), pointer :: texts(:)
    integer(c_size_t) :: count, index
    call report(c_variables(self%handle, first, count), status)
    allocate (names(count))
    if (count > 0) call c_f_pointer(first, texts, [count])
    do index = 1, count
      call copy_text(texts(index), name)
      names(index) = name
    end do
  end function

  ! With all arrays on the device, it queues its work on the stream and returns.
  subroutine evaluate(self, inputs, outputs, stream, status)
    class(cuexpr_formula), intent(in) :: self
    type(cuexpr_array), intent(in), target :: inputs(:), outputs(:)
    type(c_ptr), intent(in), optional :: stream
    integer, intent(out), optional :: status
    type(c_array) :: c_inputs(size(inputs)), c_outputs(size(outputs))
    type(c_call_options) :: options
    if (present(stream)) options%stream = stream
    call describe(inputs, c_inputs)
    call describe(outputs, c_outputs)
    call report(c_evaluate(self%handle, c_inputs, size(inputs, kind=c_size_t), c_outputs, &
                           size(outputs, kind=c_size_t), options), status)
  end subroutine

  ! Without outputs, the one output is the last statement. It frees what self held before.
  subroutine make(self, formula, arguments, outputs, status)
    class(cuexpr_function), intent(inout) :: self
    type(cuexpr_formula), intent(in) :: formula
    character(len=*), intent(in) :: arguments(:)
    character(len=*), intent(in), optional :: outputs(:)
    integer, intent(out), optional :: status
    type(cuexpr_array), allocatable, target :: names(:)
    type(c_array), allocatable :: texts(:)
    integer(c_size_t) :: count
    call self%free()
    count = size(arguments)
    names = cuexpr_number(arguments, 0d0)
    if (present(outputs)) names = [names, cuexpr_number(outputs, 0d0)]
    allocate (texts(size(names)))
    call describe(names, texts)
    call report(c_make_function(formula%handle, [texts(:count)%name], count, [texts(count + 1:)%name], &
                                size(names) - count, self%handle), status)
  end subroutine

  subroutine free_function(self)
    class(cuexpr_function), intent(inout) :: self
    call c_free_function(self%handle)
    self%handle = c_null_ptr
  end subroutine

  ! The value of a function with one output.
  real(c_double) function at(self, arguments)
    class(cuexpr_function), intent(in) :: self
    real(c_double), intent(in), contiguous :: arguments(:)
    real(c_double) :: outputs(1)
    call self%call(arguments, outputs)
    at = outputs(1)
  end function

  subroutine call(self, arguments, outputs, status)
    class(cuexpr_function), intent(in) :: self
    real(c_double), intent(in), contiguous :: arguments(:)
    real(c_double), intent(inout), contiguous :: outputs(:)
    integer, intent(out), optional :: status
    call report(c_call(self%handle, arguments, size(arguments, kind=c_size_t), outputs, &
                       size(outputs, kind=c_size_t)), status)
  end subroutine

  ! An input that takes the type of the arrays that it meets.
  elemental type(cuexpr_array) function cuexpr_number(name, number) result(array)
    character(len=*), intent(in) :: name
    real(c_double), intent(in) :: number
    array%name = name(:min(len_trim(name), longest_name + 1))//c_null_char
    array%number = number
  end function

  ! A contiguous array in device memory, in Fortran's order, of one of the types above.
  type(cuexpr_array) function cuexpr_on_device(name, address, dtype, shape) result(array)
    character(len=*), intent(in) :: name
    type(c_ptr), intent(in) :: address
    integer, intent(in) :: dtype
    integer(c_int64_t), intent(in) :: shape(:)
    array = in_fortran_order(name, address, dtype, shape)
    array%place = 1
  end function

  type(cuexpr_array) function named_bool(name, values) result(array)
    character(len=*), intent(in) :: name
    logical(c_bool), pointer, contiguous, intent(in) :: values(..)
    array = in_fortran_order(name, c_loc(values), cuexpr_bool, shape(values, c_int64_t))
  end function

  type(cuexpr_array) function named_int32(name, values) result(array)
    character(len=*), intent(in) :: name
    integer(c_int32_t), pointer, contiguous, intent(in) :: values(..)
    array = in_fortran_order(name, c_loc(values), cuexpr_int32, shape(values, c_int64_t))
  end function

  type(cuexpr_array) function named_int64(name, values) result(array)
    character(len=*), intent(in) :: name
    integer(c_int64_t), pointer, contiguous, intent(in) :: values(..)
    array = in_fortran_order(name, c_loc(values), cuexpr_int64, shape(values, c_int64_t))
  end function

  type(cuexpr_array) function named_float32(name, values) result(array)
    character(len=*), intent(in) :: name
    real(c_float), pointer, contiguous, intent(in) :: values(..)
    array = in_fortran_order(name, c_loc(values), cuexpr_float32, shape(values, c_int64_t))
  end function

  type(cuexpr_array) function named_float64(name, values) result(array)
    character(len=*), intent(in) :: name
    real(c_double), pointer, contiguous, intent(in) :: values(..)
    array = in_fortran_order(name, c_loc(values), cuexpr_float64, shape(values, c_int64_t))
  end function

  type(cuexpr_array) function named_complex64(name, values) result(array)
    character(len=*), intent(in) :: name
    complex(c_float_complex), pointer, contiguous, intent(in) :: values(..)
    array = in_fortran_order(name, c_loc(values), cuexpr_complex64, shape(values, c_int64_t))
  end function

  type(cuexpr_array) function named_complex128(name, values) result(array)
    character(len=*), intent(in) :: name
    complex(c_double_complex), pointer, contiguous, intent(in) :: values(..)
    array = in_fortran_order(name, c_loc(values), cuexpr_complex128, shape(values, c_int64_t))
  end function

  type(cuexpr_array) function in_fortran_order(name, address, dtype, shape) result(array)
    character(len=*), intent(in) :: name
    type(c_ptr), intent(in) :: address
    integer, intent(in) :: dtype
    integer(c_int64_t), intent(in) :: shape(:)
    integer :: axis, bytes
    if (size(shape) > most_axes) error stop "cuexpr: an array has more than 15 dimensions"
    select case (dtype)
    case (cuexpr_bool); bytes = 1
    case (cuexpr_int32, cuexpr_float32); bytes = 4
    case (cuexpr_int64, cuexpr_float64, cuexpr_complex64); bytes = 8
    case (cuexpr_complex128); bytes = 16
    case default; error stop "cuexpr: the dtype is not one of this module's"
    end select
    array = cuexpr_number(name, 0d0)
    array%data = address
    array%dtype = dtype
    array%rank = size(shape)
    do axis = 1, size(shape)
      array%shape(axis) = shape(axis)
      array%strides(axis) = bytes*product(shape(:axis - 1))
    end do
  end function

  ! The descriptions point into the arrays.
  subroutine describe(arrays, descriptions)
    type(cuexpr_array), intent(in), target :: arrays(:)
    type(c_array), intent(out) :: descriptions(:)
    integer :: index
    do index = 1, size(arrays)
      associate (array => arrays(index))
        descriptions(index) = c_array(c_loc(array%name), array%data, array%dtype, array%place, array%rank, &
                                      c_loc(array%shape), c_loc(array%strides), c_null_ptr, array%number)
      end associate
    end do
  end subroutine

  subroutine copy_text(text, copy)
    type(c_ptr), intent(in) :: text
    character(len=:), allocatable, intent(out) :: copy
    character(kind=c_char), pointer :: letters(:)
    call c_f_pointer(text, letters, [c_length(text)])
    allocate (character(len=size(letters)) :: copy)
    if (len(copy) > 0) copy = transfer(letters, copy)
  end subroutine

  subroutine report(code, status)
    integer(c_int), intent(in) :: code
    integer, intent(out), optional :: status
    if (present(status)) then
      status = code
    else if (code /= cuexpr_ok) then
      error stop "cuexpr: "//cuexpr_error_message()
    end if
  end subroutine

end module
