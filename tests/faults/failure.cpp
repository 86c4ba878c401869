#include "faults/failure.hpp"

#include <cstdlib>
#include <new>

#include "core/memory.hpp"

namespace sparsa::test {
namespace {

std::atomic<std::int64_t> news_until_failure = 0;

}  // namespace

Failure::Failure(Allocation kind, std::int64_t number)
    : countdown_(kind == Allocation::heap ? news_until_failure
                                          : detail::allocations_until_failure) {
  countdown_ = number;
}

}  // namespace sparsa::test

void* operator new(std::size_t bytes, const std::nothrow_t&) noexcept {
  auto& countdown = sparsa::test::news_until_failure;
  return countdown > 0 && countdown.fetch_sub(1) == 1 ? nullptr : std::malloc(bytes);
}

void* operator new(std::size_t bytes) {
  if (void* const data = operator new(bytes, std::nothrow)) return data;
  throw std::bad_alloc();
}

void operator delete(void* data) noexcept { std::free(data); }
void operator delete(void* data, std::size_t) noexcept { std::free(data); }
