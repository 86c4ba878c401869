// Products with dense operands across formats, types, shapes and layouts, and through every kernel.

#include <algorithm>
#include <cstdint>
#include <vector>

#include "multiply/check_multiply.hpp"
#include "support/devices.hpp"
#include "support/generate.hpp"
#include "support/settings.hpp"

namespace sparsa::test {
namespace {

constexpr Scalar some_beta{-0.75, 0.25};

const std::vector<BlockShape> block_shapes{{1, 1},   {2, 2},   {3, 3},   {4, 4},  {5, 5},
                                           {6, 6},   {8, 8},   {1, 2},   {2, 3},  {7, 1},
                                           {12, 12}, {16, 16}, {1, 200}, {17, 2}, {20, 20}};

/// Blocks of `shape` at the entries of `pattern`, each with its first and its last entry.
Reference with_blocks(const Reference& pattern, BlockShape shape) {
  Generator make;
  std::vector<Triplet> entries;
  for (const Triplet& block : triplets_of(pattern)) {
    for (std::int64_t k = 0; k < shape.size(); ++k) {
      if (k > 0 && k + 1 < shape.size() && make.integer({0, 7}) == 0) continue;
      entries.push_back({block.row * shape.rows + k / shape.cols,
                         block.col * shape.cols + k % shape.cols, make.value()});
    }
  }
  return from_triplets(pattern.rows * shape.rows, pattern.cols * shape.cols, entries);
}

template <class Choices>
auto one_of(Generator& make, const Choices& choices) {
  return choices[make.integer({0, std::ssize(choices) - 1})];
}

SPARSA_SUITE_ON_EACH_DEVICE(MultiplyProperties);

TEST_P(MultiplyProperties, EveryFormatOpAndType) {
  const Reference a = Generator().scattered(12, 18, {0, 9});
  for (const Format format : all_formats) {
    for (const Op op : all_ops) {
      Multiplication how{.format = format, .block = {2, 3}, .op = op, .types = Types::each_pair};
      check_multiply(a, how, device());
      how.columns = 4;
      how.beta = some_beta;
      how.types = Types::each_value;
      check_multiply(a, how, device());
      how.sparse_on_right = true;
      check_multiply(a, how, device());
      how.borrowed = true;
      check_multiply(a, how, device());
      how.prepared = true;
      check_multiply(a, how, device());
    }
  }
}

TEST_P(MultiplyProperties, EveryBlockShapeAndLayout) {
  const Reference pattern = Generator().scattered(5, 7, {0, 6});
  for (BlockShape block : block_shapes) {
    const Reference a = with_blocks(pattern, block);
    for (const Layout layout : {Layout::row_major, Layout::col_major}) {
      block.layout = layout;
      for (const std::int64_t columns : {1, 12}) {
        Multiplication how{.format = Format::bsr, .block = block, .columns = columns};
        how.types = block.size() <= 64 ? Types::each_value : Types::double_only;
        how.op = layout == Layout::row_major ? Op::none : Op::adjoint;
        check_multiply(a, how, device());
        how.borrowed = true;
        how.op = Op::conjugate;
        check_multiply(a, how, device());
      }
    }
  }
}

TEST_P(MultiplyProperties, EveryWidthAndStorage) {
  const Reference a = Generator().scattered(40, 30, {0, 7});
  for (const std::int64_t columns : {1, 2, 3, 8, 16, 33, 50, 68}) {
    for (const Storage x : all_storages) {
      check_multiply(a, {.columns = columns, .x = x, .y = x}, device());
      check_multiply(a, {.borrowed = true, .columns = columns, .x = x, .y = x}, device());
      check_multiply(a, {.borrowed = true, .columns = columns, .y = x, .beta = some_beta},
                     device());
    }
    for (const bool borrowed : {false, true}) {
      check_multiply(
          a, {.borrowed = borrowed, .columns = columns, .beta = 1, .types = Types::each_value},
          device());
    }
  }
}

TEST_P(MultiplyProperties, EmptyShapesAndMatricesWithoutEntries) {
  for (const auto& [rows, cols, columns] :
       {Grid{0, 0, 0}, Grid{0, 4, 2}, Grid{6, 0, 1}, Grid{6, 0, 3}, Grid{6, 4, 0}, Grid{6, 4, 2}}) {
    const Reference a = Generator().scattered(rows, cols, {0, 0});
    for (const Format format : all_formats) {
      Multiplication how{.format = format, .block = {3, 2}, .columns = columns};
      check_multiply(a, how, device());
      how.op = Op::transpose;
      how.beta = some_beta;
      check_multiply(a, how, device());
    }
  }
}

/// Rows that a lane, a team, a thread block and several thread blocks sum, among short and empty
/// ones. `unit` is what a thread block holds at once.
std::vector<std::int64_t> uneven_lengths(std::int64_t unit) {
  std::vector<std::int64_t> lengths{7 * unit + 3, 0, 2 * unit + 1, 2 * unit, unit + 1, unit};
  for (std::int64_t row = 0; row < unit / 4; ++row) {
    lengths.push_back(row % 97 == 50 ? unit / 48 + row % 13 : row % 3);
    if (row == unit / 8) lengths.push_back(unit / 3);
  }
  lengths.insert(lengths.end(), {unit - 1, 3 * unit, 0, 0});
  return lengths;
}

TEST_P(MultiplyProperties, RowsOfEveryLength) {
  const Reference a = Generator().rows_of_lengths(uneven_lengths(2048), 14500);
  check_multiply(a, {.types = Types::each_pair}, device());
  check_multiply(a, {.format = Format::csc, .beta = some_beta}, device());
  check_multiply(a, {.format = Format::coo}, device());
  check_multiply(a, {.borrowed = true, .columns = 3}, device());
  check_multiply(a, {.columns = 4, .types = Types::each_value}, device());
  check_multiply(a, {.columns = 34, .y = Storage::col_major, .beta = some_beta}, device());
}

TEST_P(MultiplyProperties, BlockRowsOfEveryLength) {
  for (const BlockShape block : {BlockShape{2, 2}, {3, 3}, {6, 6, Layout::col_major}, {5, 2}}) {
    const std::int64_t unit = 256 / block.size() * 8;
    const Reference a =
        with_blocks(Generator().rows_of_lengths(uneven_lengths(unit), 8 * unit), block);
    check_multiply(a, {.format = Format::bsr, .block = block, .beta = some_beta}, device());
    check_multiply(a, {.format = Format::bsc, .block = block, .columns = 6}, device());
  }
}

/// Even rows, of which there are too many for the GPU to take all at once at this width.
Reference even_pattern(std::int64_t rows_per_node, std::int64_t columns, Between lengths,
                       Device device) {
  const std::int64_t rows_at_once = !device.is_gpu() || is_emulated(device) ? 1100 : 40'000;
  const std::int64_t nodes = rows_at_once / rows_per_node / ((columns + 7) / 8) + 9;
  return Generator().scattered(nodes, std::max(nodes, lengths.max), lengths);
}

TEST_P(MultiplyProperties, RowsThatShareTheirColumns) {
  for (const Between unknowns : {Between{1, 1}, {2, 2}, {2, 3}, {4, 4}, {6, 6}}) {
    for (const std::int64_t columns : {12, 120}) {
      const Reference a = Generator().with_unknowns(
          even_pattern(unknowns.min, columns, {0, 5}, device()), unknowns);
      const Types types = unknowns.max == 3 ? Types::each_pair : Types::double_only;
      check_multiply(a, {.op = Op::conjugate, .columns = columns, .types = types}, device());
      check_multiply(a, {.columns = columns, .y = Storage::col_major, .beta = some_beta}, device());
    }
  }
}

TEST_P(MultiplyProperties, EvenRowsOfBlocks) {
  for (const BlockShape block :
       {BlockShape{2, 2}, {3, 3}, {4, 4}, {6, 2, Layout::col_major}, {5, 3}}) {
    for (const std::int64_t columns : {16, 128}) {
      const Reference a = with_blocks(even_pattern(block.rows, columns, {0, 4}, device()), block);
      Multiplication how{
          .format = Format::bsr, .block = block, .columns = columns, .beta = some_beta};
      check_multiply(a, how, device());
      how.y = Storage::col_major;
      check_multiply(a, how, device());
    }
  }
}

TEST_P(MultiplyProperties, RowsThatSeveralCrewsShare) {
  for (const std::int64_t length : {40, 90}) {
    check_multiply(Generator().scattered(9, 100, {0, length}), {.columns = 5}, device());
    const Reference a = with_blocks(even_pattern(3, 64, {0, length}, device()), {3, 3});
    for (const Storage y : {Storage::row_major, Storage::col_major})
      check_multiply(a, {.format = Format::bsr, .block = {3, 3}, .columns = 64, .y = y}, device());
  }
}

TEST_P(MultiplyProperties, EvenRowsOfBlocksTimesOneColumn) {
  for (const int side : {2, 3, 4, 6}) {
    for (const std::int64_t length : {3, 18, 30, 130}) {
      const Reference a =
          with_blocks(Generator().scattered(length < 100 ? 19 : 3, 130, {0, length}), {side, side});
      check_multiply(a,
                     {.format = Format::bsr,
                      .block = {side, side},
                      .op = Op::conjugate,
                      .beta = some_beta,
                      .types = length == 18 ? Types::each_pair : Types::double_only},
                     device());
    }
  }
}

TEST_P(MultiplyProperties, LargeOperandsStoredByColumns) {
  const Reference a = Generator().scattered(1500, 900, {5, 15});
  check_multiply(a, {.columns = 75, .x = Storage::col_major, .y = Storage::col_major}, device());
  check_multiply(a, {.sparse_on_right = true, .columns = 72, .beta = some_beta}, device());
}

TEST_P(MultiplyProperties, LargeMatricesOnSeveralThreads) {
  if (is_emulated(device())) GTEST_SKIP() << "too large for the emulator";
  const ThreadCount threads(3);
  Generator make;
  const Reference graph = make.power_law(40'000, 300'000);
  check_multiply(graph, {}, device());
  check_multiply(graph, {.format = Format::csc, .borrowed = true, .columns = 2}, device());
  check_multiply(graph, {.op = Op::transpose, .columns = 2}, device());
  check_multiply(graph, {.op = Op::conjugate, .types = Types::each_value}, device());
  // More than one panel of X is copied to row-major order.
  check_multiply(make.scattered(300, 70'000, {240, 260}), {.columns = 35, .x = Storage::col_major},
                 device());
}

TEST_P(MultiplyProperties, RandomCombinations) {
  Generator make(7);
  for (int trial = 0; trial < (slow() ? 40 : 200); ++trial) {
    Multiplication how{.format = one_of(make, all_formats),
                       .block = one_of(make, block_shapes),
                       .borrowed = trial % 3 == 0,
                       .prepared = trial % 5 == 0,
                       .op = one_of(make, all_ops),
                       .sparse_on_right = make.integer({0, 3}) == 0,
                       .columns = one_of(make, std::array{1, 1, 2, 5, 8, 20}),
                       .x = one_of(make, all_storages),
                       .y = one_of(make, all_storages),
                       .beta = one_of(make, std::array{Scalar(0), some_beta}),
                       .types = trial % 4 == 0 ? Types::each_pair : Types::double_only};
    how.block.layout = one_of(make, std::array{Layout::row_major, Layout::col_major});
    const std::int64_t most = 2 + 200 / how.block.size();
    const Reference pattern = make.scattered(make.integer({1, most}), make.integer({1, most}),
                                             {0, make.integer({1, 20})});
    check_multiply(with_blocks(pattern, how.block), how, device());
  }
}

}  // namespace
}  // namespace sparsa::test
