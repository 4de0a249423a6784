// One formula over arrays and at a point, and the report of a mistake, in C99.
#include <cuexpr/cuexpr.h>

#include <stdio.h>
#include <stdlib.h>

static void check(cuexpr_status status) {
  if (status == CUEXPR_OK) return;
  fprintf(stderr, "error: %s\n", cuexpr_error_message());
  exit(EXIT_FAILURE);
}

int main(void) {
  cuexpr_formula* formula = NULL;
  if (cuexpr_parse("t - * y", NULL, &formula) == CUEXPR_SYNTAX_ERROR)
    printf("The first text has a mistake in column %zu\n", cuexpr_error_column());
  check(cuexpr_parse("t - 0.5*y", NULL, &formula));

  const char* const* names = NULL;
  size_t count = 0;
  check(cuexpr_variables(formula, &names, &count));
  for (size_t index = 0; index < count; ++index) printf("It needs %s\n", names[index]);

  // Arrays from cudaMalloc would have `.place = CUEXPR_ON_DEVICE`.
  const int64_t shape[] = {3};
  const double y[] = {2, 4, 6};
  double slopes[3];
  const cuexpr_array inputs[] = {
      {.name = "t", .number = 10},
      {.name = "y", .data = y, .dtype = CUEXPR_FLOAT64, .rank = 1, .shape = shape}};
  const cuexpr_array output = {.data = slopes, .dtype = CUEXPR_FLOAT64, .rank = 1, .shape = shape};
  check(cuexpr_evaluate(formula, inputs, 2, &output, 1, NULL));
  printf("Over an array: %g %g %g\n", slopes[0], slopes[1], slopes[2]);

  cuexpr_function* function = NULL;
  check(cuexpr_make_function(formula, names, count, NULL, 0, &function));
  const double point[] = {1, 6};
  double slope = 0;
  check(cuexpr_call(function, point, 2, &slope, 1));
  printf("At a point: %g\n", slope);

  cuexpr_free_function(function);
  cuexpr_free_formula(formula);
  return EXIT_SUCCESS;
}
