// Where the matrices are that tests read but the repository does not hold.
#pragma once

#include <cstdlib>
#include <filesystem>

#include <gtest/gtest.h>

namespace sparsa::test {

/// $SPARSA_DATA, or else the folder `shared` beside the checkout.
inline std::filesystem::path data_folder() {
  const char* chosen = std::getenv("SPARSA_DATA");  // NOLINT(concurrency-mt-unsafe)
  return chosen != nullptr ? chosen : SPARSA_DEFAULT_DATA;
}

}  // namespace sparsa::test

/// Skips the test if `name` is not in the data folder.
#define SPARSA_SKIP_WITHOUT_DATA(name)                                \
  if (!std::filesystem::exists(sparsa::test::data_folder() / (name))) \
  GTEST_SKIP() << sparsa::test::data_folder() / (name) << " is absent; set SPARSA_DATA"
