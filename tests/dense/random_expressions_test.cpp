// Random expressions over every kind of operand, against plain loops. Their numbers are small and
// whole, so the answers are exact.

#include <array>
#include <cmath>
#include <deque>

#include <sparsa/sparsa.hpp>

#include "dense/table.hpp"
#include "support/devices.hpp"

namespace sparsa::test {
namespace {

template <class Lazy>
struct Checked {
  Lazy lazy;
  Table expected;
};

/// Grows expressions, some of whose operands are the target or its transpose.
template <Value T>
class Grower {
 public:
  using Grown = Checked<Expression<T>>;

  Grower(std::uint64_t seed, Device device)
      : random_(seed),
        device_(device),
        before_(make_before()),
        target_(before_, storage(), device) {}

  Placed<T>& target() { return target_; }
  Grown grow() { return grow(before_.rows, before_.cols, 3); }
  std::int64_t below(std::int64_t limit) { return random_.integer({0, limit - 1}); }

 private:
  Storage storage() { return static_cast<Storage>(below(storage_count)); }
  std::int64_t size() { return std::array{0, 1, 2, 3, 4, 4, 6, 6, 6, 9}[below(10)]; }

  Table numbers(std::int64_t rows, std::int64_t cols) {
    return small_numbers(random_, rows, cols, ComplexValue<T>);
  }

  Table make_before() {
    const std::int64_t rows = size();
    return numbers(rows, below(2) == 0 ? rows : size());
  }

  Grown dense(std::int64_t rows, std::int64_t cols) {
    if (rows == before_.rows && cols == before_.cols && below(3) == 0) {
      return {1 * target_.view(), before_};
    }
    const Table a = numbers(rows, cols);
    return {1 * operands_.emplace_back(a, storage(), device_).view(), a};
  }

  template <Index I>
  Densified<T> in_any_format(const Table& a) {
    Csr<T, I> csr = upload<T, I>(nonzeros(a), device_);
    const BlockShape shape{a.rows % 2 == 0 ? 2 : 1, a.cols % 3 == 0 ? 3 : 1,
                           below(2) == 0 ? Layout::row_major : Layout::col_major};
    switch (below(5)) {
      case 0:
        return to_dense(std::move(csr));
      case 1:
        return to_dense(to_csc(csr));
      case 2:
        return to_dense(to_coo(csr));
      case 3:
        return to_dense(to_bsr(csr, shape));
      default:
        return to_dense(to_bsr(csr.transpose(), shape.transpose()).transpose());
    }
  }

  Checked<Densified<T>> sparse(std::int64_t rows, std::int64_t cols) {
    const Table a = thinned(random_, numbers(rows, cols), 2);
    return {below(2) == 0 ? in_any_format<std::int32_t>(a) : in_any_format<std::int64_t>(a), a};
  }

  Grown grow(std::int64_t rows, std::int64_t cols, int depth) {
    if (depth == 0 && below(3) > 0) return dense(rows, cols);
    if (depth == 0) {
      const auto a = sparse(rows, cols);
      return {a.lazy, a.expected};
    }
    const auto inner = [&](std::int64_t m, std::int64_t n) {
      return grow(m, n, below(4) == 0 ? 0 : depth - 1);
    };
    switch (const std::int64_t k = below(2) == 0 ? rows : size(); below(9)) {
      case 0: {
        const Grown a = inner(cols, rows);
        return {a.lazy.transpose(), transposed(a.expected)};
      }
      case 1: {
        const Grown a = inner(rows, cols);
        return {a.lazy.conjugate(), conjugated(a.expected)};
      }
      case 2: {
        const Grown a = inner(rows, cols);
        const Scalar factor = small_number(random_, ComplexValue<T>);
        return {narrow<T>(factor) * a.lazy, factor * a.expected};
      }
      case 3: {
        const auto a = sparse(rows, k);
        const Grown x = inner(k, cols);
        return {a.lazy * x.lazy, a.expected * x.expected};
      }
      case 4: {
        const Grown x = inner(rows, k);
        const auto a = sparse(k, cols);
        return {x.lazy * a.lazy, x.expected * a.expected};
      }
      default:
        return combine(inner(rows, cols), [&] { return inner(rows, cols); });
    }
  }

  Grown combine(const Grown& a, const std::function<Grown()>& second) {
    const Grown b = second();
    switch (below(4)) {
      case 0:
        return {hadamard(a.lazy, b.lazy), hadamard(a.expected, b.expected)};
      case 1:
        return {a.lazy - b.lazy, a.expected + -1.0 * b.expected};
      default:
        return {a.lazy + b.lazy, a.expected + b.expected};
    }
  }

  Generator random_;
  Device device_;
  Table before_;
  Placed<T> target_;
  std::deque<Placed<T>> operands_;
};

template <Value T>
void check_expression(std::uint64_t seed, Device device) {
  Grower<T> grower(seed, device);
  const auto [lazy, expected] = grower.grow();
  SCOPED_TRACE(testing::Message() << "seed " << seed << ": " << lazy.describe());

  Scalar total = 0;
  double squares = 0;
  for (const Scalar value : expected.values) {
    total += value;
    squares += std::norm(value);
  }
  EXPECT_EQ(Scalar(sum(lazy)), total);
  EXPECT_NEAR(norm(lazy), std::sqrt(squares), 8 * epsilon<T> * std::sqrt(squares));
  if (!expected.values.empty()) {
    const std::int64_t row = grower.below(expected.rows);
    const std::int64_t col = grower.below(expected.cols);
    EXPECT_EQ(Scalar(lazy(row, col)), expected(row, col));
  }
  EXPECT_TRUE(same(table_of(lazy), expected));
  grower.target().view() = lazy;
  EXPECT_TRUE(same(grower.target().download(), expected));
}

SPARSA_SUITE_ON_EACH_DEVICE(RandomExpressions);

TEST_P(RandomExpressions, MatchPlainLoops) {
  const std::uint64_t count = slow() ? 50 : 500;
  for_each_value_type([&]<class T> {
    for (std::uint64_t seed = 0; seed < count && !HasFailure(); ++seed) {
      check_expression<T>(seed + count * sizeof(T), device());
    }
  });
}

}  // namespace
}  // namespace sparsa::test
