! Tests what the Fortran module adds to the C interface. It stops at the first wrong result.
program module_test
  use, intrinsic :: iso_c_binding
  use cuexpr
  implicit none
  type(cuexpr_formula) :: formula
  type(cuexpr_function) :: system
  real(c_float), target :: grid(2, 3) = reshape([1, 2, 3, 4, 5, 6], [2, 3]), totals(3), peak(1)
  integer(c_int32_t), allocatable, target :: counts(:)
  integer(c_int64_t), target :: squares(3)
  logical(c_bool), target :: odd(3)
  real(c_double) :: slopes(2)
  integer :: status

  call formula%parse("columns = sum(grid, axis=0); peak = max(grid)      ")
  call formula%evaluate([cuexpr_named("grid", grid)], [cuexpr_named("columns  ", totals), cuexpr_named("peak", peak)])
  call expect(all(nint(totals) == nint(sum(grid, dim=1))) .and. nint(peak(1)) == 6, "axis 0 is the first dimension")

  call formula%evaluate([cuexpr_named("grid", grid(:, 2:3))], [cuexpr_named("columns", totals(:2))])
  call expect(all(nint(totals) == [7, 11, 11]), "contiguous sections")

  allocate (counts(-1:1), source=[1, 2, 50000])
  call formula%parse("square = int64(n)*n; odd = n % 2 == 1")
  call formula%evaluate([cuexpr_named("n", counts)], [cuexpr_named("square", squares), cuexpr_named("odd", odd)])
  call expect(all(squares == int(counts, c_int64_t)**2) .and. count(odd) == 1, "integers and logicals")

  call formula%evaluate([cuexpr_named("n", counts(1:0))], [cuexpr_named("square", squares(1:0))], status=status)
  call expect(status == cuexpr_ok, "empty arrays")
  call formula%evaluate([cuexpr_named("n", counts)], [cuexpr_named("square", squares(:2))], status=status)
  call expect(status == cuexpr_shape_error, "a short output")
  call formula%evaluate([cuexpr_on_device("n", c_loc(counts), cuexpr_int32, [3_c_int64_t])], &
                        [cuexpr_named("square", squares)], c_null_ptr, status)
  call expect(status == merge(cuexpr_argument_error, cuexpr_device_error, cuexpr_has_gpu()), "host memory as the GPU's")
  deallocate (counts)

  call formula%parse("turning = speed; acceleration = -2*angle")
  call expect(all(formula%variables() == ["speed", "angle"]), "variables")
  call system%make(formula, [character(len=20) :: "t", "angle", "speed"], [character(len=20) :: "turning", "acceleration"])
  call system%call([0d0, 3d0, 5d0], slopes)
  call expect(all(nint(slopes) == [5, -6]), "several outputs")
  call system%call([0d0, 3d0], slopes, status)
  call expect(status == cuexpr_argument_error .and. index(cuexpr_error_message(), "3 arguments") > 0, "a wrong count")
  call system%free()
  call system%call([0d0, 3d0, 5d0], slopes, status)
  call expect(status == cuexpr_argument_error, "a freed function")

  call formula%parse("a = 1"//new_line("a")//"a + )", status)
  call expect(status == cuexpr_syntax_error .and. cuexpr_error_line() == 2, "a mistake's line")
  call expect(size(formula%variables(status)) == 0, "a formula that failed to parse")
  call expect(status == cuexpr_argument_error, "its status")

contains

  subroutine expect(holds, what)
    logical, intent(in) :: holds
    character(len=*), intent(in) :: what
    if (.not. holds) error stop "wrong: "//what
  end subroutine

end program
