#include <vector>

#include <sparsa/builder.hpp>
#include <sparsa/convert.hpp>
#include <sparsa/error.hpp>

#include "support/compare.hpp"
#include "support/devices.hpp"
#include "support/settings.hpp"
#include "support/typed.hpp"

namespace sparsa::test {
namespace {

using testing::HasSubstr;

template <class T>
void put(const std::vector<T>& host, T* target, Device device) {
  copy(host.data(), Device::cpu(), target, device, std::ssize(host));
}

template <class Builder>
void fill(Builder& builder, const std::vector<int>& offsets, const std::vector<int>& indices,
          const std::vector<double>& values) {
  put(offsets, builder.offsets(), builder.device());
  put(indices, builder.indices(), builder.device());
  put(values, builder.values(), builder.device());
}

SPARSA_SUITE_ON_EACH_DEVICE(Builders);

TEST_P(Builders, HandOverCanonicalArraysWithoutACopy) {
  CsrBuilder<double> builder(2, 3, 3, device());
  fill(builder, {0, 2, 3}, {0, 2, 1}, {1, 2, 3});
  const double* const values = builder.values();
  const Csr<double> a = builder.finish();
  EXPECT_EQ(a.values(), values);
  EXPECT_EQ(a.device(), device());
  EXPECT_TRUE(same(download(a), from_rows({{1, 0, 2}, {0, 3, 0}})));
}

TEST_P(Builders, SumMoreDuplicatesThanThereAreCells) {
  CsrBuilder<double> builder(1, 3, 5, device());
  fill(builder, {0, 5}, {1, 1, 1, 1, 1}, {0, 1, 2, 3, 4});
  EXPECT_TRUE(same(download(builder.finish()), from_rows({{0, 10, 0}})));
}

TEST_P(Builders, SortRowsAndColumns) {
  CsrBuilder<double> by_rows(3, 3, 4, device());
  fill(by_rows, {0, 0, 3, 4}, {2, 0, 1, 0}, {1, 2, 3, 4});
  EXPECT_TRUE(same(download(by_rows.finish()), from_rows({{0, 0, 0}, {2, 3, 1}, {4, 0, 0}})));

  CscBuilder<double> by_columns(2, 3, 4, device());
  fill(by_columns, {0, 2, 4, 4}, {1, 0, 1, 0}, {1, 4, 3, 1});
  EXPECT_TRUE(same(download(to_csr(by_columns.finish())), from_rows({{4, 1, 0}, {1, 3, 0}})));
}

TEST_P(Builders, MayHaveNoEntries) {
  CsrBuilder<double> builder(2, 0, 0, device());
  fill(builder, {0, 0, 0}, {}, {});
  EXPECT_TRUE(same(download(builder.finish()), from_triplets(2, 0, {})));
}

TEST_P(Builders, KeepTheirArraysAfterAnError) {
  CsrBuilder<double> builder(1, 2, 2, device());
  fill(builder, {0, 2}, {1, 2}, {5, 6});
  EXPECT_THAT(message_of<InvalidArgument>([&] { builder.finish(); }), HasSubstr("column index 2"));
  put({1, 0}, builder.indices(), device());
  {
    const MemoryAllowance nothing(device(), 0);
    EXPECT_THROW(builder.finish(), OutOfMemory);
  }
  EXPECT_TRUE(same(download(builder.finish()), from_rows({{6, 5}})));
  EXPECT_THROW(builder.finish(), InvalidArgument);
}

TEST_P(Builders, RefuseSizesThatTheirIndicesCannotHold) {
  EXPECT_THROW(CsrBuilder<double>(1, 1, 1LL << 31, device()), IndexOverflow);
  EXPECT_THROW(CsrBuilder<double>(1, -1, 0, device()), InvalidArgument);
}

TEST_P(Builders, AdoptFilledBuffersThatFitTogether) {
  const auto adopt = [&](const std::vector<int>& offsets, Device values_device) {
    return CsrBuilder<double>(1, 2, {offsets, device()}, {std::vector{1}, device()},
                              {std::vector{5.0}, values_device});
  };
  EXPECT_TRUE(same(download(adopt({0, 1}, device()).finish()), from_rows({{0, 5}})));
  EXPECT_THAT(message_of<InvalidArgument>([&] { adopt({0, 1, 1}, device()); }),
              HasSubstr("3 offsets, but 2 are needed"));
  if (device().is_gpu()) {
    EXPECT_THROW(adopt({0, 1}, Device::cpu()), InvalidArgument);
  }
}

}  // namespace
}  // namespace sparsa::test
