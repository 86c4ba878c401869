// Scratch memory that a plan keeps, so that its calls need not allocate.
#pragma once

#include <cstddef>
#include <cstdint>
#include <mutex>

#include <sparsa/buffer.hpp>

namespace sparsa::detail {

template <class T>
class Workspace {
 public:
  struct Loan {
    T* data = nullptr;
    std::unique_lock<std::mutex> lock;
    Buffer<T> substitute;
  };

  Workspace(std::int64_t size, Device device) : kept_(size, device) {}

  /// A call that cannot be ordered after the last user, because it runs at the same time or on
  /// another stream, gets memory of its own.
  Loan borrow(std::int64_t size, Device device) const {
    if (size <= kept_.size() && device.stream() == kept_.device().stream()) {
      std::unique_lock lock(mutex_, std::try_to_lock);
      if (lock) return {kept_.data(), std::move(lock), {}};
    }
    Buffer<T> substitute(size, device);
    return {substitute.data(), {}, std::move(substitute)};
  }

  std::size_t bytes() const { return kept_.bytes(); }

 private:
  mutable std::mutex mutex_;
  mutable Buffer<T> kept_;
};

}  // namespace sparsa::detail
