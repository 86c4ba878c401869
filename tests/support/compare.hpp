// Comparisons that name the first difference, as in `EXPECT_TRUE(same(download(c), expected))`.
#pragma once

#include <string>

#include <gmock/gmock.h>

#include "support/reference.hpp"

namespace sparsa::test {

testing::AssertionResult same_pattern(const Reference& actual, const Reference& expected);

/// The same pattern and equal values. NaN equals NaN.
testing::AssertionResult same(const Reference& actual, const Reference& expected);

/// Whether a sum is right but for rounding, where `scale` is the sum of its terms' magnitudes.
bool within_rounding(Scalar actual, Scalar expected, double scale, double epsilon);

/// The same pattern, and each value within rounding for its entry of `scale`.
testing::AssertionResult close(const Reference& actual, const Reference& expected,
                               const Reference& scale, double epsilon);

/// Whether C is A * B: exactly its pattern, and its values but for rounding.
testing::AssertionResult is_product(const Reference& c, const Reference& a, const Reference& b,
                                    double epsilon);

/// The message of the `Exception` that `action` throws. Any other outcome fails the test.
template <class Exception, class Action>
std::string message_of(Action&& action) {
  try {
    action();
  } catch (const Exception& error) {
    return error.what();
  }
  ADD_FAILURE() << "nothing was thrown";
  return {};
}

}  // namespace sparsa::test
