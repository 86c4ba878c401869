#include <complex>
#include <cstdint>
#include <string>
#include <type_traits>
#include <vector>

#include <sparsa/convert.hpp>
#include <sparsa/error.hpp>

#include "support/compare.hpp"
#include "support/devices.hpp"
#include "support/generate.hpp"
#include "support/settings.hpp"
#include "support/typed.hpp"

namespace sparsa::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

static_assert(std::is_trivially_copyable_v<CsrView<double>>);
static_assert(std::is_trivially_copyable_v<CscView<const float, std::int64_t>>);
static_assert(std::is_trivially_copyable_v<CooView<std::complex<double>>>);
static_assert(std::is_convertible_v<CsrView<double>, CsrView<const double>>);
static_assert(!std::is_convertible_v<CsrView<const double>, CsrView<double>>);

/// Why these arrays are refused as a 3 x 4 matrix. For Coo, `first` has the row indices.
template <class View>
std::string refusal(const std::vector<int>& first, const std::vector<int>& indices, Device device) {
  const Buffer<int> first_there(first, device);
  const Buffer<int> indices_there(indices, device);
  const auto values = Buffer<double>::zeros(std::ssize(indices), device);
  return message_of<InvalidArgument>([&] {
    View(3, 4, values.size(), first_there.data(), indices_there.data(), values.data(), device);
  });
}

SPARSA_SUITE_ON_EACH_DEVICE(Views);

TEST_P(Views, WrapACallersArraysAndReadThemAfresh) {
  const Buffer<int> offsets(std::vector{0, 2, 2, 3}, device());
  const Buffer<int> indices(std::vector{1, 2, 0}, device());
  Buffer<double> values(std::vector{1.0, 2.0, 3.0}, device());
  const CsrView<double> a(3, 3, 3, offsets.data(), indices.data(), values.data(), device());
  EXPECT_EQ(a.analysis(), nullptr);
  EXPECT_TRUE(same(download(to_csr(a)), from_rows({{0, 1, 2}, {0, 0, 0}, {3, 0, 0}})));

  const double nine = 9;
  copy(&nine, Device::cpu(), a.values(), device(), 1);
  EXPECT_TRUE(same(download(to_csr(a.transpose())), from_rows({{0, 0, 3}, {9, 0, 0}, {2, 0, 0}})));
}

TEST_P(Views, OfNoEntriesTakeNullArrays) {
  const auto offsets = Buffer<int>::zeros(4, device());
  EXPECT_EQ(to_csc(CsrView<double>(3, 0, 0, offsets.data(), nullptr, nullptr, device())).rows(), 3);
  EXPECT_EQ(to_csr(CooView<double>(2, 5, 0, nullptr, nullptr, nullptr, device())).cols(), 5);
}

TEST_P(Views, NameTheOffsetThatIsWrong) {
  const auto why = [&](const std::vector<int>& offsets) {
    return refusal<CsrView<const double>>(offsets, {0, 1, 2}, device());
  };
  EXPECT_THAT(why({1, 1, 2, 3}), HasSubstr("offset 0 is 1"));
  EXPECT_THAT(why({0, 2, 1, 3}), HasSubstr("offset 2 is 1"));
  EXPECT_THAT(why({0, -1, 2, 3}), HasSubstr("offset 1 is -1"));
  EXPECT_THAT(why({0, 900, 900, 3}), HasSubstr("offset 1 is 900"));
  EXPECT_THAT(why({0, 1, 2, 2}), AllOf(HasSubstr("offset 3 is 2"), HasSubstr("entry count, 3")));
}

TEST_P(Views, NameTheIndexThatIsOutside) {
  EXPECT_THAT(refusal<CsrView<const double>>({0, 1, 2, 3}, {0, 4, 2}, device()),
              HasSubstr("entry 1 has column index 4, but the matrix has 4 columns"));
  EXPECT_THAT(refusal<CscView<const double>>({0, 1, 2, 3, 3}, {0, 1, 3}, device()),
              HasSubstr("entry 2 has row index 3, but the matrix has 3 rows"));
  EXPECT_THAT(refusal<CooView<const double>>({0, -1}, {0, 0}, device()),
              HasSubstr("entry 1 has row index -1"));
  EXPECT_THAT(refusal<CooView<const double>>({0, 1}, {4, 0}, device()),
              HasSubstr("entry 0 has column index 4"));
}

TEST_P(Views, RefuseUnsortedAndDuplicateIndices) {
  EXPECT_THAT(refusal<CsrView<const double>>({0, 1, 1, 3}, {3, 2, 1}, device()),
              AllOf(HasSubstr("row 2 has unsorted"), HasSubstr("CsrBuilder")));
  EXPECT_THAT(refusal<CsrView<const double>>({0, 5, 5, 5}, {1, 1, 1, 1, 1}, device()),
              HasSubstr("row 0 has unsorted or duplicate"));
  EXPECT_THAT(refusal<CscView<const double>>({0, 0, 2, 2, 2}, {1, 0}, device()),
              AllOf(HasSubstr("column 1 has unsorted"), HasSubstr("CscBuilder")));
}

TEST_P(Views, FindOneFaultAmongManyRows) {
  const ThreadCount threads(3);
  Reference a = Generator().scattered(emulated() ? 900 : 9000, 500, {2, 12});
  const auto wrap = [&] {
    const auto held = upload(a, device());
    CsrView<const double>(a.rows, a.cols, a.nnz(), held.offsets(), held.indices(), held.values(),
                          device());
  };
  EXPECT_NO_THROW(wrap());
  std::swap(a.indices[a.offsets[777]], a.indices[a.offsets[777] + 1]);
  EXPECT_THAT(message_of<InvalidArgument>(wrap), HasSubstr("row 777 "));
}

TEST_P(Views, RefuseBadSizesAndNullArrays) {
  const auto zeros = Buffer<int>::zeros(4, device());
  const auto wrap = [&](std::int64_t rows, std::int64_t cols, std::int64_t nnz) {
    CooView<double>(rows, cols, nnz, zeros.data(), zeros.data(), nullptr, device());
  };
  EXPECT_THAT(message_of<InvalidArgument>([&] { wrap(-1, 2, 0); }), HasSubstr("negative"));
  EXPECT_THAT(message_of<IndexOverflow>([&] { wrap(1, 1LL << 31, 0); }), HasSubstr("int64_t"));
  EXPECT_THAT(message_of<InvalidArgument>([&] { wrap(2, 2, 1); }), HasSubstr("values is null"));
}

TEST_P(Views, OnAnotherStreamShareTheArrays) {
  Csr<double> a = upload(from_rows({{1, 2}}), device());
  EXPECT_EQ(a.on(device()).values(), a.values());
  EXPECT_EQ(a.on(device()).analysis(), a.view().analysis());
  EXPECT_NE(a.view().analysis(), nullptr);
  if (device().is_gpu()) {
    EXPECT_THAT(message_of<InvalidArgument>([&] { a.on(Device::cpu()); }), HasSubstr(".to()"));
  }
}

TEST(ViewsAcrossDevices, RefuseHostArraysForAGpu) {
  if (gpu_count() == 0) GTEST_SKIP() << "needs a GPU: " << why_no_gpu();
  const std::vector offsets{0, 0};
  EXPECT_THAT(message_of<InvalidArgument>([&] {
                CsrView<double>(1, 1, 0, offsets.data(), nullptr, nullptr, Device::gpu());
              }),
              HasSubstr("not in the memory of gpu:0"));
}

}  // namespace
}  // namespace sparsa::test
