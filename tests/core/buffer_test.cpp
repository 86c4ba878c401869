#include <vector>

#include <gmock/gmock.h>

#include <sparsa/sparsa.hpp>

#include "support/devices.hpp"

namespace sparsa::test {
namespace {

using testing::ElementsAre;

SPARSA_SUITE_ON_EACH_DEVICE(Buffers);

TEST_P(Buffers, CopyToAndFromTheHost) {
  const Buffer<int> buffer(std::vector{3, 1, 2}, device());
  EXPECT_EQ(buffer.device(), device());
  EXPECT_THAT(buffer.clone().to_vector(), ElementsAre(3, 1, 2));
}

}  // namespace
}  // namespace sparsa::test
