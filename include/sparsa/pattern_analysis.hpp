// What operations have learnt about a pattern that sparsa owns. Not part of the API.
#pragma once

#include <memory>
#include <mutex>
#include <typeindex>
#include <vector>

#include <sparsa/device.hpp>

namespace sparsa::detail {

/// Holds one result of each type for as long as the owner's index arrays live. Results describe the
/// arrays as stored, so a matrix and its transposed view share them.
class PatternAnalysis {
 public:
  /// `home` is the owner's device. Results live on its stream, which outlives them.
  explicit PatternAnalysis(Device home) : home_(home) {}

  /// The `Result`, which the first caller computes with `make(home)`. Thread-safe.
  template <class Result, class Make>
  std::shared_ptr<const Result> get(Make make) const {
    const std::lock_guard lock(mutex_);
    for (const Entry& entry : entries_) {
      if (entry.type == typeid(Result)) return std::static_pointer_cast<const Result>(entry.result);
    }
    auto made = std::make_shared<const Result>(make(home_));
    home_.synchronize();  // Callers may be on other streams.
    entries_.push_back({typeid(Result), made});
    return made;
  }

 private:
  struct Entry {
    std::type_index type;
    std::shared_ptr<const void> result;
  };

  Device home_;
  mutable std::recursive_mutex mutex_;
  mutable std::vector<Entry> entries_;  // A std::map crashes the compiler of ROCm 5.
};

/// An owner's kept result or, where there is no `analysis`, a new one on `device`.
template <class Result, class Make>
std::shared_ptr<const Result> analyse(const PatternAnalysis* analysis, Device device, Make make) {
  if (analysis != nullptr) return analysis->get<Result>(make);
  return std::make_shared<const Result>(make(device));
}

}  // namespace sparsa::detail
