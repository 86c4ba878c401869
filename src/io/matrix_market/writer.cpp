#include "io/matrix_market/writer.hpp"

#include <algorithm>
#include <charconv>
#include <vector>

#include <fmt/format.h>

#include "cpu/primitives.hpp"
#include "io/pipeline.hpp"

namespace sparsa::io {
namespace {

constexpr std::int64_t chunk_entries = 8 << 10;
/// "-2.2250738585072014e-308" and a separator; an index is shorter.
constexpr std::int64_t longest_word = 25;

struct Worker {
  std::int64_t first = 0;
  std::int64_t count = 0;
  std::vector<std::int64_t> rows;
  std::vector<std::int64_t> cols;
  Buffer<char> storage;
  std::string packed;
  std::string_view text;
};

template <class Number>
char* put_word(char* at, Number number) {
  at = std::to_chars(at, at + longest_word, number).ptr;
  *at = ' ';
  return at + 1;
}

template <RealValue R>
void format_chunk(const Listing& listing, const R* numbers, Worker& worker) {
  const bool has_indices = !listing.header.dense;
  const int number_count = listing.header.field == Field::complex ? 2 : 1;
  if (worker.storage.empty()) worker.storage = {worker.count * 4 * longest_word, Device::cpu()};
  if (has_indices) {
    worker.rows.resize(worker.count);
    worker.cols.resize(worker.count);
    listing.positions(worker.first, worker.rows, worker.cols);
  }

  char* at = worker.storage.data();
  numbers += worker.first * number_count;
  for (std::int64_t k = 0; k < worker.count; ++k) {
    if (has_indices) at = put_word(put_word(at, worker.rows[k] + 1), worker.cols[k] + 1);
    for (int n = 0; n < number_count; ++n) at = put_word(at, *numbers++);
    at[-1] = '\n';
  }
  worker.text = {worker.storage.data(), at};
}

}  // namespace

std::string header_text(const FileHeader& header) {
  return fmt::format("%%MatrixMarket matrix {} {} general\n{} {}{}\n",
                     header.dense ? "array" : "coordinate", name(header.field), header.rows,
                     header.cols, header.dense ? "" : fmt::format(" {}", header.entries));
}

void write_matrix_market(const Listing& listing, const std::function<void(std::string_view)>& sink,
                         const Progress& progress, const Pack& pack) {
  std::string room;
  sink(pack(header_text(listing.header), room));
  write_entries(listing, sink, progress, pack);
}

void write_entries(const Listing& listing, const std::function<void(std::string_view)>& sink,
                   const Progress& progress, const Pack& pack) {
  const std::int64_t entries = listing.header.entries;
  std::vector<Worker> workers(cpu::part_count(entries));
  std::int64_t taken = 0;
  const auto take = [&](int w) {
    workers[w].first = taken;
    workers[w].count = std::min(chunk_entries, entries - taken);
    taken += workers[w].count;
    return workers[w].count > 0;
  };
  const auto format = [&](int w) {
    std::visit([&](auto* numbers) { format_chunk(listing, numbers, workers[w]); }, listing.numbers);
    workers[w].text = pack(workers[w].text, workers[w].packed);
  };
  const auto write = [&](int w) {
    sink(workers[w].text);
    if (w == 0) progress(static_cast<double>(workers[w].first) / static_cast<double>(entries));
  };
  run_pipeline(static_cast<int>(workers.size()), {take, format, write});
}

}  // namespace sparsa::io
