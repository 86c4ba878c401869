#include "spgemm/check_product.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include <sparsa/plan.hpp>
#include <sparsa/spgemm.hpp>

#include "support/compare.hpp"
#include "support/devices.hpp"
#include "support/generate.hpp"
#include "support/typed.hpp"

namespace sparsa::test {
namespace {

/// Which of the eight pairs to run. Their turns vary with the product, so that all get some.
std::array<bool, 8> affordable_pairs(std::int64_t products, Device device) {
  std::array<bool, 8> chosen{};
  constexpr std::int64_t affordable_products = 30'000;
  const std::int64_t count =
      is_slow(device) ? std::clamp<std::int64_t>(affordable_products / (products + 1), 1, 8) : 8;
  for (std::int64_t turn = 0; turn < count; ++turn) chosen[(products + 3 * turn) % 8] = true;
  return chosen;
}

}  // namespace

void check_product(const Reference& a, const Reference& b, Device device) {
  const bool needs_64_bits = b.cols > std::numeric_limits<std::int32_t>::max();
  const auto chosen = affordable_pairs(product_count(a, b), device);
  const Reference scale = product(magnitudes(a), magnitudes(b));
  std::size_t pair = 0;
  bool has_planned = false;
  for_each_value_type([&]<class T> {
    const bool narrow_indices = chosen[pair++];
    const bool wide_indices = chosen[pair++];
    if (!narrow_indices && !wide_indices) return;
    const Reference expected = product(rounded<T>(a), rounded<T>(b));
    const auto check = [&]<class I>(I) {
      SCOPED_TRACE(sizeof(I) == 4 ? "32-bit indices" : "64-bit indices");
      const auto left = upload<T, I>(a, device);
      const auto right = upload<T, I>(b, device);
      const Reference c = download(left * right);
      EXPECT_TRUE(close(c, expected, scale, epsilon<T>));
      if (is_slow(device) && std::exchange(has_planned, true)) return;

      EXPECT_EQ(product_nnz(left, right), expected.nnz());
      auto refilled = upload<T, I>(filled(expected, std::nan("")), device);
      plan_product(left, right).multiply(left, right, refilled.view());
      // Only the CPU adds the terms in one order whichever kernel runs.
      EXPECT_TRUE(device.is_gpu() ? close(download(refilled), expected, scale, epsilon<T>)
                                  : same(download(refilled), c))
          << "through a plan";
    };
    if (narrow_indices && !needs_64_bits) check(std::int32_t{});
    if (wide_indices || needs_64_bits) check(std::int64_t{});
  });
}

}  // namespace sparsa::test
