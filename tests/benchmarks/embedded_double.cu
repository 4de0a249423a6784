#include "embedded_kernels.cuh"

template EmbeddedKernel embedded_kernel<double, 1>(const cuexpr::Formula&, suite::Data<double>&);
template EmbeddedKernel embedded_kernel<double, 4>(const cuexpr::Formula&, suite::Data<double>&);
