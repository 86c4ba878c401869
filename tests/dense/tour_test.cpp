// The API from end to end, as a user writes it for a plain C++ compiler.

#include <cmath>

#include <sparsa/sparsa.hpp>

#include "io/scratch.hpp"
#include "support/compare.hpp"
#include "support/devices.hpp"
#include "support/typed.hpp"

namespace sparsa::test {
namespace {

SPARSA_SUITE_ON_EACH_DEVICE(Tour);

TEST_P(Tour, RunsUnchangedOnEachDevice) {
  const Device device = Tour::device();
  const Scratch folder;
  write(folder / "A.mtx", upload(from_rows({{1, 2, 0}, {0, 0, 0}, {0, 3, 4}}), Device::cpu()));

  Csr<double> A = read<Csr<double>>(folder / "A.mtx").to(device);
  Csr<double> C = A * A;
  Csr<double> G = A.transpose() * A;

  Vector<double> x(A.rows(), 1.0, device), y(A.cols(), 0.0, device);
  y = 2.0 * A.adjoint() * x + 3.0 * y;
  Dense<double> X(A.cols(), 32, 1.0, device, Layout::row_major);
  Dense<double> Y = A * X;
  Dense<double> D = to_dense(A) + 2.0 * to_dense(C);

  Bsr<double> B = to_bsr(A, {3, 3});
  auto P = prepare(A);
  x = P * y;
  auto plan = plan_product(A, A);
  plan.multiply(A, A, C);

  device.synchronize();
  double size = norm(D) + norm(C) + norm(y);
  write(folder / "C.mtx.gz", C);
  write(folder / "D.npy", to_dense(A) + 2.0 * to_dense(C));

  using testing::ElementsAre;
  EXPECT_TRUE(same(download(G), from_rows({{1, 2, 0}, {2, 13, 12}, {0, 12, 16}})));
  EXPECT_THAT(y.to_vector(), ElementsAre(2, 10, 8));
  EXPECT_THAT(x.to_vector(), ElementsAre(22, 0, 62));
  EXPECT_EQ(norm(prepare(B) * y - x), 0);
  EXPECT_EQ(sum(Y), 320);
  EXPECT_THAT(D.to_vector(), ElementsAre(3, 6, 0, 0, 0, 0, 0, 27, 36));
  EXPECT_DOUBLE_EQ(size, std::sqrt(2070) + std::sqrt(405) + std::sqrt(168));
  EXPECT_TRUE(same(download(read<Csr<double>>(folder / "C.mtx.gz")), download(C)));
  EXPECT_EQ(norm(read<Dense<double>>(folder / "D.npy").to(device) - D), 0);
}

}  // namespace
}  // namespace sparsa::test
