// A user's kernel: it includes the public headers and the vendor's, and nothing else.

#include <type_traits>

#ifdef __HIP__
#include <hip/hip_runtime.h>
#endif

#include <sparsa/buffer.hpp>

#include "dense/complex_results.hpp"

namespace sparsa::test {

template <class R>
__global__ void compute_each(ComplexResults<R>* results) {
  results[blockIdx.x].template compute<std::conditional_t<sizeof(R) == 4, float2, double2>>();
}

template <class R>
void compute_in_kernel(std::vector<ComplexResults<R>>& results) {
  Buffer<ComplexResults<R>> on_gpu(results, Device::gpu());
  compute_each<<<static_cast<unsigned>(results.size()), 1>>>(on_gpu.data());
  results = on_gpu.to_vector();
}

template void compute_in_kernel(std::vector<ComplexResults<float>>&);
template void compute_in_kernel(std::vector<ComplexResults<double>>&);

}  // namespace sparsa::test
