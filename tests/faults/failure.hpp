// Makes one allocation fail, as if memory had run out just then.
#pragma once

#include <atomic>
#include <cstdint>

namespace sparsa::test {

/// A Buffer on any device, or anything that `new` allocates.
enum class Allocation : std::uint8_t { buffer, heap };

class Failure {
 public:
  /// Counts from 1, over all threads.
  Failure(Allocation kind, std::int64_t number);
  Failure(const Failure&) = delete;
  Failure& operator=(const Failure&) = delete;
  ~Failure() { countdown_ = 0; }

  bool has_come() const { return countdown_ <= 0; }

 private:
  std::atomic<std::int64_t>& countdown_;
};

}  // namespace sparsa::test
