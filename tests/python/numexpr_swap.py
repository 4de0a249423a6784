"""A plug-in for pytest that puts cuexpr's functions in the place of numexpr's."""

import numexpr

import cuexpr.numexpr

for name in "evaluate", "re_evaluate", "validate", "NumExpr", "set_num_threads":
    setattr(numexpr, name, getattr(cuexpr.numexpr, name))
