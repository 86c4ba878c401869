// Code that must not compile. One run of the compiler has to explain each mistake in plain words.

#include <sparsa/operators.hpp>

using namespace sparsa;

void mistakes(Csr<double>& sparse, const Dense<double>& dense, const Dense<float>& single) {
  to_dense(dense);
  sparse = to_dense(sparse);
  dense* dense;
  sparse* single;
  std::complex<double>(0, 1) * dense;
}
