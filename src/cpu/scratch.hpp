// A buffer that one thread uses again and again, for sizes that it learns as it goes.
#pragma once

#include <algorithm>
#include <cstdint>

#include <sparsa/buffer.hpp>

namespace sparsa::cpu {

template <class T>
class Scratch {
 public:
  /// Room for `count` elements. What was there is lost.
  T* reserve(std::int64_t count) {
    if (buffer_.size() < count) {
      buffer_ = {};
      buffer_ = {count + count / 8, Device::cpu()};
    }
    return buffer_.data();
  }

  const T* copy_of(const T* elements, std::int64_t count) {
    std::copy_n(elements, count, reserve(count));
    return buffer_.data();
  }

 private:
  Buffer<T> buffer_;
};

}  // namespace sparsa::cpu
