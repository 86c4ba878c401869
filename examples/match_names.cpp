// Fuzzy matching: for each name, the three known ones most like it, by the cosine of their weighted
// runs of three letters. The similarities of all pairs are never stored.
//
// usage: example_match_names [NAMES [KNOWN]]
// Each file has a name on each line. KNOWN defaults to NAMES, which finds near duplicates.

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <fstream>
#include <iostream>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include <sparsa/sparsa.hpp>

using namespace sparsa;

namespace {

using Names = std::vector<std::string>;

Names read_lines(const std::string& path) {
  std::ifstream file(path);
  Names names;
  for (std::string line; std::getline(file, line);) {
    if (line.ends_with('\r')) line.pop_back();
    if (!line.empty()) names.push_back(line);
  }
  if (!file.eof()) throw InvalidArgument("cannot read " + path);
  return names;
}

/// A row for each name, which counts each of its trigrams.
Csr<double> count_trigrams(const Names& names, Device device) {
  std::unordered_map<std::string, int> column_of;
  std::vector<int> rows;
  std::vector<int> cols;
  for (int row = 0; row < std::ssize(names); ++row) {
    std::string text = ' ' + names[row] + ' ';
    for (char& letter : text) letter = std::tolower(static_cast<unsigned char>(letter));
    for (std::size_t at = 0; at + 3 <= text.size(); ++at) {
      rows.push_back(row);
      cols.push_back(column_of.try_emplace(text.substr(at, 3), column_of.size()).first->second);
    }
  }
  const std::vector<double> ones(rows.size(), 1);
  return to_csr(Coo<double>(std::ssize(names), std::ssize(column_of), rows, cols, ones, device));
}

/// Rare trigrams count for more (TF-IDF), and each row has length one.
Csr<double> weighted(const Csr<double>& counts) {
  std::vector<double> weights = col_sums(ones_like(counts)).to_vector();
  for (double& weight : weights) weight = 1 + std::log(counts.rows() / weight);
  const Csr<double> terms = scale_cols(counts, Vector<double>(weights, counts.device()));
  return scale_rows(terms, reciprocal(row_norms(terms)));
}

/// Row i has the similarities of name i to the known names that are most like it.
Csr<double> match(const Names& names, const Names& known) {
  constexpr double least_similarity = 0.3;
  Names all = names;
  all.insert(all.end(), known.begin(), known.end());
  const Csr<double> terms = weighted(count_trigrams(all, Device::best()));
  const Csr<double> wanted = slice_rows(terms, 0, std::ssize(names));
  const Csr<double> offered = slice_rows(terms, std::ssize(names), terms.rows());
  return top_k_product(wanted, offered.transpose(), 3, least_similarity).to(Device::cpu());
}

}  // namespace

int main(int argc, char** argv) try {
  const Names names =
      argc > 1 ? read_lines(argv[1]) : Names{"Jacobi, Karl", "K. F. Gauss", "lanczos"};
  const Names known = argc > 1
                          ? read_lines(argv[std::min(argc - 1, 2)])
                          : Names{"Carl Jacobi", "Carl F. Gauss", "Cornelius Lanczos", "Seidel"};
  const Csr<double> best = match(names, known);
  for (int row = 0; row < best.rows(); ++row) {
    for (int k = best.offsets()[row]; k < best.offsets()[row + 1]; ++k) {
      std::cout << names[row] << '\t' << known[best.indices()[k]] << '\t' << best.values()[k]
                << '\n';
    }
  }
  const bool as_expected =
      std::ranges::equal(std::span(best.indices(), best.nnz()), std::array{0, 1, 2});
  return argc > 1 || as_expected ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
