// A user's program. It succeeds if [1 2; 0 3] squared is [1 8; 0 9].

#include <array>

#include <sparsa/sparsa.hpp>

int main() {
  using namespace sparsa;
  const std::array offsets{0, 2, 3};
  const std::array indices{0, 1, 1};
  const std::array values{1.0, 2.0, 3.0};
  const CsrView<const double, int> arrays(2, 2, 3, offsets.data(), indices.data(), values.data());

  const Csr<double> a(arrays, Device::best());
  const Csr<double> c = (a * a).to(Device::cpu());
  const double* const entries = c.values();
  return c.nnz() == 3 && entries[0] == 1 && entries[1] == 8 && entries[2] == 9 ? 0 : 1;
}
