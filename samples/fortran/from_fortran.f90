! One formula over arrays and at a point, and the report of a mistake, in Fortran.
program from_fortran
  use cuexpr
  implicit none
  type(cuexpr_formula) :: formula
  type(cuexpr_function) :: slope
  double precision, target :: y(3) = [2, 4, 6], slopes(3)
  integer :: status

  call formula%parse("t - * y", status)
  if (status == cuexpr_syntax_error) print "(a, i0)", "The first text has a mistake in column ", cuexpr_error_column()
  call formula%parse("t - 0.5*y")
  print "('It needs ', a1)", formula%variables()

  call formula%evaluate([cuexpr_number("t", 10d0), cuexpr_named("y", y)], [cuexpr_named("", slopes)])
  print "(a, 3(1x, i0))", "Over an array:", nint(slopes)

  call slope%make(formula, ["t", "y"])
  print "(a, i0)", "At a point: ", nint(slope%at([1d0, 6d0]))

  call slope%free()
  call formula%free()
end program
