// dot, axpy, the vector steps and the Jacobi preconditioners.

#include <limits>

#include <sparsa/dot.hpp>
#include <sparsa/error.hpp>
#include <sparsa/preconditioners.hpp>
#include <sparsa/vector_steps.hpp>

#include "solvers/problems.hpp"
#include "support/compare.hpp"
#include "support/devices.hpp"

namespace sparsa::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using vector_steps::Coefficient;
using vector_steps::Engine;
using vector_steps::Step;

constexpr double nan = std::numeric_limits<double>::quiet_NaN();

SPARSA_SUITE_ON_EACH_DEVICE(Steps);

/// Up to several rounds of tiles on a GPU, and several threads on the CPU.
std::vector<std::int64_t> sizes(Device device) {
  return {0, 1, 1023, is_emulated(device) ? 17'001 : device.is_gpu() ? 600'001 : 40'001};
}

void expect_close(const Numbers& actual, const Numbers& expected, double epsilon) {
  EXPECT_LE(gap(actual, expected), 8 * epsilon * length(expected));
}

void expect_product(Scalar actual, const Numbers& x, const Numbers& y, double epsilon) {
  EXPECT_LE(std::abs(actual - inner_product(x, y)), (epsilon + 1e-11) * length(x) * length(y));
}

TEST_P(Steps, DotAndAxpyMatchPlainLoopsAndAllocateNothing) {
  for (const std::int64_t size : sizes(device())) {
    for_each_value_type([&]<class T> {
      const auto x = vector_of<T>(random_numbers(size, 1), device());
      auto y = vector_of<T>(random_numbers(size, 2), device());
      const Numbers before = numbers_of(y);
      const T alpha = narrow<T>({2, -3});
      const std::size_t allocations = device().memory_usage().allocations;
      expect_product(dot(x, y), numbers_of(x), before, epsilon<T>);
      axpy(alpha, x, y);
      EXPECT_EQ(device().memory_usage().allocations, allocations);
      expect_close(numbers_of(y), plus(before, alpha, numbers_of(x)), epsilon<T>);
    });
  }
}

TEST_P(Steps, DotAndAxpyTakeStridesAndOverlaps) {
  Vector<double> v({1, 2, 3, 4, 5, 6}, device());
  const VectorView<double> even(3, v.data(), 2, device());
  EXPECT_EQ(dot(even, VectorView<double>(3, v.data() + 5, -2, device())), 1 * 6 + 3 * 4 + 5 * 2);
  axpy(1, VectorView<double>(5, v.data(), device()), VectorView<double>(5, v.data() + 1, device()));
  EXPECT_THAT(v.to_vector(), ElementsAre(1, 3, 5, 7, 9, 11));
  axpy(1, even, even);
  axpy(0, Vector<double>(6, nan, device()), v);
  EXPECT_THAT(v.to_vector(), ElementsAre(2, 3, 10, 7, 18, 11));
  EXPECT_THAT(message_of<InvalidArgument>([&] { dot(v, even); }), HasSubstr("6 and 3 elements"));
  EXPECT_THROW(axpy(1, v, even), InvalidArgument);
}

TEST_P(Steps, AssignmentsComeInOrderAndBeforeProducts) {
  for (const std::int64_t size : sizes(device())) {
    for_each_value_type([&]<class T> {
      auto x = vector_of<T>(random_numbers(size, 1), device());
      auto y = vector_of<T>(random_numbers(size, 2), device());
      Vector<T> z(size, static_cast<Real<T>>(nan), device());
      const Scalar c = narrow<T>({1, 2});
      const Numbers new_x = plus(numbers_of(x), -1.5 * c, numbers_of(y));
      const Numbers new_z = plus(plus(new_x, 2, numbers_of(y)), 1, new_x);
      Buffer<Scalar> s(Numbers{c, 4, 6, 0, 0, 0, 0}, device());
      const Coefficient ratio =
          Coefficient().times(s.data()).times(s.data() + 2).over(s.data() + 1);
      Engine<T>(device()).run(
          Step<T>()
              .set(x, {{1, x}, {-ratio, y}})
              .set(z, {{1, x}, {Coefficient().times(s.data() + 1).root(), y}, {1, x}})
              .set(y, {{1, z}})
              .dot(x, z)
              .dot(z, x)
              .dot(x, x)
              .dot(y, z),
          s.data() + 3);
      expect_close(numbers_of(x), new_x, epsilon<T>);
      expect_close(numbers_of(y), new_z, epsilon<T>);
      const Numbers results = s.to_vector();
      expect_product(results[3], numbers_of(x), numbers_of(z), 0);
      expect_product(results[4], numbers_of(z), numbers_of(x), 0);
      expect_product(results[5], numbers_of(x), numbers_of(x), 0);
      expect_product(results[6], numbers_of(z), numbers_of(z), 0);
    });
  }
}

TEST_P(Steps, AFailedConditionOrCoefficientSkipsTheStep) {
  Vector<float> x({1, 2}, device());
  const Buffer<Scalar> s(Numbers{0, 3, nan, 1e300}, device());
  const auto after = [&](Step<float> step, Coefficient c) {
    Buffer<Scalar> result(Numbers{7}, device());
    Engine<float>(device()).run(step.set(x, {{c, x}}).dot(x, x), result.data());
    return result.to_vector()[0];
  };
  const auto scalar = [&](int k) { return Coefficient().times(s.data() + k); };
  EXPECT_EQ(after(Step<float>().only_if(scalar(1), 3), 2), 0.0);
  EXPECT_EQ(after(Step<float>().only_if(scalar(1), 2).only_if(scalar(2), 0), 2), 0.0);
  EXPECT_EQ(after({}, scalar(1).over(s.data())), 0.0);
  EXPECT_EQ(after({}, scalar(3)), 0.0);
  EXPECT_EQ(after(Step<float>().only_if(scalar(1), 2), 2), 20.0);
  EXPECT_THAT(x.to_vector(), ElementsAre(2, 4));
  EXPECT_THROW(Step<float>().set(x, {{1, x}, {1, x}, {1, x}, {1, x}}), InvalidArgument);
  EXPECT_THROW(scalar(0).times(s.data()).times(s.data()), InvalidArgument);
}

template <Value T>
void check_basis(Device device, std::int64_t rows, std::int64_t cols) {
  const auto all = vector_of<T>(random_numbers(rows * cols, 1), device);
  const DenseView<const T> basis(rows, cols, all.data(), device, Layout::col_major);
  auto x = vector_of<T>(random_numbers(rows, 2), device);
  const Numbers elements = numbers_of(all);
  const Numbers before = numbers_of(x);
  Buffer<Scalar> s(cols + 1, device);
  Engine<T> engine(device);
  engine.project(basis, x, s.data());
  engine.combine(-2, basis, s.data(), 3, x, s.data() + cols);

  const Numbers results = s.to_vector();
  Numbers expected = plus(before, 2, before);
  for (std::int64_t j = 0; j < cols; ++j) {
    const Numbers column(elements.begin() + j * rows, elements.begin() + (j + 1) * rows);
    expect_product(results[j], column, before, 0);
    expected = plus(expected, -2.0 * results[j], column);
  }
  expect_close(numbers_of(x), expected, epsilon<T>);
  expect_product(results[cols], numbers_of(x), numbers_of(x), 0);

  x = Vector<T>(rows, static_cast<Real<T>>(nan), device);
  engine.combine(0, basis, s.data(), 0, x);
  EXPECT_EQ(length(numbers_of(x)), 0);
}

TEST_P(Steps, ProjectAndCombineMatchPlainLoops) {
  for (const std::pair<int, int>& shape : {std::pair{0, 3}, {5, 0}, {37, 70}, {17'001, 7}}) {
    for_each_value_type([&]<class T> { check_basis<T>(device(), shape.first, shape.second); });
  }
}

void expect_block_inverses(const Reference& inverse, const Reference& a, int size, double epsilon) {
  std::vector<Triplet> blocks = triplets_of(a);
  std::erase_if(blocks, [&](const Triplet& e) { return e.row / size != e.col / size; });
  const Numbers x = random_numbers(a.rows);
  const Numbers back = times(from_triplets(a.rows, a.cols, blocks), times(inverse, x));
  EXPECT_LE(gap(back, x), 1e3 * epsilon * length(x));
}

TEST_P(Steps, DrawsDependOnTheRowAndNotOnThePlace) {
  const auto drawn = [](Device place, std::uint64_t turn, std::int64_t first_row) {
    Vector<double> x(1000 - first_row, 0.0, place);
    vector_steps::Engine<double>(place).draw(x.view(), 7, turn, first_row);
    return x.to_vector();
  };
  const std::vector<double> all = drawn(Device::cpu(), 1, 0);
  EXPECT_EQ(drawn(device(), 1, 300), std::vector(all.begin() + 300, all.end()));
  EXPECT_NE(drawn(device(), 2, 0), all);
  EXPECT_NEAR(std::ranges::min(all), -0.99, 0.01);
  EXPECT_NEAR(std::ranges::max(all), 0.99, 0.01);
}

TEST_P(Steps, BlockJacobiInvertsTheDiagonalBlocks) {
  const Reference a = Generator().full(23, 23);
  for (const int size : {1, 3, 23, 128}) {
    for_each_type_pair([&]<class T, class I> {
      expect_block_inverses(download(block_jacobi(upload<T, I>(a, device()), size)), rounded<T>(a),
                            size, epsilon<T>);
    });
  }
  const auto swaps = upload(from_rows({{0, 2, 9}, {4, 0, 0}, {0, 0, 8}}), device());
  EXPECT_THAT(download(block_jacobi(swaps.transpose(), 2)).values,
              ElementsAre(0.0, 0.5, 0.25, 0.0, 0.125));
  EXPECT_EQ(jacobi(Csr<double>(0, 0, device())).rows(), 0);
}

TEST_P(Steps, JacobiNamesWhatItCannotInvert) {
  const auto refusal = [&](const Reference& a, int size) {
    return message_of<InvalidArgument>([&] { block_jacobi(upload(a, device()), size); });
  };
  EXPECT_THAT(refusal(from_rows({{1, 1}, {1, 0}}), 1), HasSubstr("entry of row 1"));
  EXPECT_THAT(refusal(diagonal_matrix({1, 2, nan}), 2), HasSubstr("entry of row 2"));
  EXPECT_THAT(refusal(from_rows({{1, 2}, {2, 4}}), 2), HasSubstr("block of rows 0 to 1"));
  EXPECT_THAT(refusal(Generator().full(1, 2), 1), HasSubstr("square"));
  EXPECT_THAT(refusal(diagonal_matrix({1}), 0), HasSubstr("1 to 128"));
}

}  // namespace
}  // namespace sparsa::test
