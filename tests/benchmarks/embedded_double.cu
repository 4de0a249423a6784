#include "embedded_kernels.cuh"

template std::function<void()> embedded_kernel<double, 1>(const cuexpr::Formula&,
                                                          suite::Data<double>&);
template std::function<void()> embedded_kernel<double, 4>(const cuexpr::Formula&,
                                                          suite::Data<double>&);
