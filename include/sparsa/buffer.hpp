// Arrays that own their memory on a device.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include <sparsa/device.hpp>

namespace sparsa {
namespace detail {

void* allocate(Device device, std::int64_t count, std::size_t element_bytes);
void deallocate(Device device, void* data, std::size_t bytes) noexcept;
void copy_bytes(const void* from, Device from_device, void* to, Device to_device,
                std::size_t bytes);
void zero_bytes(void* data, Device device, std::size_t bytes);

}  // namespace detail

/// Copies between any two places. The copy is ordered after the work on the source's stream and
/// before later work on the target's; host memory is free to use when the call returns.
template <class T>
void copy(const T* from, Device from_device, T* to, Device to_device, std::int64_t count) {
  detail::copy_bytes(from, from_device, to, to_device, count * sizeof(T));
}

/// An uninitialised array. On a GPU it comes from a pool and returns there in stream order.
template <class T>
class Buffer {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  Buffer() = default;

  Buffer(std::int64_t size, Device device)
      : data_(static_cast<T*>(detail::allocate(device, size, sizeof(T)))),
        size_(size),
        device_(device) {}

  /// A copy on `device` of `size` elements that live on `source`.
  Buffer(const T* elements, std::int64_t size, Device source, Device device)
      : Buffer(size, device) {
    copy(elements, source, data_, device, size);
  }

  Buffer(std::span<const T> host, Device device)
      : Buffer(host.data(), std::ssize(host), Device::cpu(), device) {}

  static Buffer zeros(std::int64_t size, Device device) {
    Buffer buffer(size, device);
    detail::zero_bytes(buffer.data_, device, buffer.bytes());
    return buffer;
  }

  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;

  Buffer(Buffer&& other) noexcept { swap(other); }

  Buffer& operator=(Buffer&& other) noexcept {
    Buffer(std::move(other)).swap(*this);
    return *this;
  }

  ~Buffer() { detail::deallocate(device_, data_, bytes()); }

  T* data() { return data_; }
  const T* data() const { return data_; }
  std::int64_t size() const { return size_; }
  std::size_t bytes() const { return size_ * sizeof(T); }
  bool empty() const { return size_ == 0; }
  Device device() const { return device_; }

  Buffer to(Device device) const { return Buffer(data_, size_, device_, device); }
  Buffer clone() const { return to(device_); }

  std::vector<T> to_vector() const {
    std::vector<T> host(size_);
    copy<T>(data_, device_, host.data(), Device::cpu(), size_);
    return host;
  }

  void swap(Buffer& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(device_, other.device_);
  }

 private:
  T* data_ = nullptr;
  std::int64_t size_ = 0;
  Device device_;
};

}  // namespace sparsa
