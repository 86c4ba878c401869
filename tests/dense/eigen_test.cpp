// Views of Eigen's matrices, and expressions against Eigen's own answers.

#include <sparsa/eigen.hpp>
#include <sparsa/sparsa.hpp>

#include "support/compare.hpp"
#include "support/devices.hpp"
#include "support/generate.hpp"
#include "support/typed.hpp"

namespace sparsa::test {
namespace {

using Z = std::complex<double>;

TEST(EigenViews, ShareTheArraysOfSparseMatrices) {
  Eigen::SparseMatrix<double> a(2, 3);
  a.insert(1, 2) = 5;
  EXPECT_THAT(message_of<InvalidArgument>([&] { from_eigen(a); }),
              testing::HasSubstr("makeCompressed"));
  a.makeCompressed();
  const CscView<double> view = from_eigen(a);
  view.values()[0] = 6;
  EXPECT_EQ(a.coeff(1, 2), 6);
  EXPECT_EQ(view.indices(), a.innerIndexPtr());

  const Eigen::SparseMatrix<double, Eigen::RowMajor, std::int64_t> by_rows = a;
  const CsrView<const double, std::int64_t> wide = from_eigen(by_rows);
  EXPECT_EQ(to_dense(wide)(1, 2), 6);
  const Eigen::SparseMatrix<double> empty;
  EXPECT_EQ(to_eigen(from_eigen(empty)).size(), 0);
}

TEST(EigenViews, ShareTheElementsOfBlocks) {
  Eigen::Matrix<double, 3, 4, Eigen::RowMajor> m;
  m << 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12;
  const VectorView<double> column = from_eigen(m.col(1));
  EXPECT_EQ(sum(column), 18);
  EXPECT_EQ(from_eigen(m.transpose())(3, 1), 8);
  EXPECT_EQ(from_eigen(m.row(2))(0, 1), 10);
  from_eigen(m.block(1, 2, 2, 2)) *= 10;
  EXPECT_EQ(m(2, 3), 120);
  EXPECT_EQ(m(2, 1), 10);
}

SPARSA_SUITE_ON_EACH_DEVICE(EigenAnswers);

TEST_P(EigenAnswers, MatchExpressions) {
  Generator random;
  const Csr<Z> a = upload<Z>(random.scattered(30, 20, {0, 8}), device());
  const Eigen::MatrixXcd ea = to_eigen(a.conjugate()).toDense().conjugate();
  const Eigen::MatrixXcd ex = ea.topRows(20) + ea.bottomRows(20);
  const Dense<Z> x(from_eigen(ex), device(), Layout::row_major);
  const Z factor(2, -1);
  const double allowed = 10 * 30 * epsilon<Z>;

  const Eigen::MatrixXcd product = ea.lazyProduct(ex);
  EXPECT_TRUE(to_eigen(to_dense(to_csc(a))) == ea);
  EXPECT_TRUE(to_eigen(factor * a * x - to_dense(a)).isApprox(factor * product - ea, allowed));
  EXPECT_TRUE(to_eigen(x.adjoint() * a.adjoint()).isApprox(product.adjoint(), allowed));
  EXPECT_TRUE(to_eigen(hadamard(a * x, to_dense(a))).isApprox(product.cwiseProduct(ea), allowed));
  EXPECT_NEAR(norm(a * x), product.norm(), allowed * product.norm());
}

TEST_P(EigenAnswers, IncludeVectors) {
  const Eigen::VectorXd x = to_eigen(Vector<double>({1, 2, 3}, device()));
  EXPECT_TRUE(x == Eigen::Vector3d(1, 2, 3));
}

}  // namespace
}  // namespace sparsa::test
