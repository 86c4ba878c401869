// What operations have learnt about a pattern that sparsa owns. Not part of the API.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <typeindex>

#include <sparsa/device.hpp>

namespace sparsa::detail {

/// Holds one result of each type for as long as the owner's index arrays live. Results describe the
/// arrays as stored, so a matrix and its transposed view share them.
class PatternAnalysis {
 public:
  /// The `Result`, which the first caller computes with `make()` on `device`. Thread-safe.
  template <class Result, class Make>
  const Result& get(Device device, Make make) const {
    const std::lock_guard lock(mutex_);
    auto& result = results_[typeid(Result)];
    if (!result) {
      auto made = std::make_shared<const Result>(make());
      device.synchronize();  // Later callers may be on other streams.
      result = std::move(made);
    }
    return *static_cast<const Result*>(result.get());
  }

 private:
  mutable std::recursive_mutex mutex_;
  mutable std::map<std::type_index, std::shared_ptr<const void>> results_;
};

}  // namespace sparsa::detail
