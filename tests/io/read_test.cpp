// Reading Matrix Market text. The files of other programs are tested through the command line.

#include <cstdlib>
#include <thread>

#include <sparsa/convert.hpp>
#include <sparsa/error.hpp>
#include <sparsa/io.hpp>

#include "io/scratch.hpp"
#include "support/compare.hpp"
#include "support/generate.hpp"
#include "support/instruction_sets.hpp"
#include "support/settings.hpp"
#include "support/typed.hpp"

namespace sparsa::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using namespace std::complex_literals;

const std::string banner = "%%MatrixMarket matrix ";
const std::string general = banner + "coordinate real general\n";

class Read : public testing::Test {
 protected:
  Reference parse(const std::string& text) {
    return download(read<Csr<Scalar, std::int64_t>>(scratch.file(text)));
  }

  template <class Exception = FormatError, class Matrix = Csr<double>>
  std::string refusal(const std::string& text) {
    return message_of<Exception>([&] { read<Matrix>(scratch.file(text)); });
  }

  /// A diagonal matrix, long enough for many chunks. Entry k is on line k + 2.
  static std::vector<std::string> many_lines(int count, const std::string& end = "\n") {
    const std::string size = std::to_string(count);
    std::vector<std::string> lines{general + size + " " + size + " " + size + end};
    for (int k = 1; k <= count; ++k) {
      lines.push_back(std::to_string(k).append(" ").append(std::to_string(k)).append(" 1.5" + end));
    }
    return lines;
  }

  static std::string joined(const std::vector<std::string>& lines) {
    std::string text;
    for (const std::string& line : lines) text += line;
    return text;
  }

  Scratch scratch;
  ThreadCount threads{4};
};

TEST_F(Read, MirrorsEachSymmetry) {
  const auto with = [&](const std::string& symmetry) {
    return parse(banner + "coordinate complex " + symmetry + "\n2 2 2\n1 1 5 0\n2 1 1 2\n");
  };
  EXPECT_TRUE(same(with("general"), from_rows({{5, 0}, {1. + 2i, 0}})));
  EXPECT_TRUE(same(with("symmetric"), from_rows({{5, 1. + 2i}, {1. + 2i, 0}})));
  EXPECT_TRUE(same(with("skew-symmetric"), from_rows({{5, -1. - 2i}, {1. + 2i, 0}})));
  EXPECT_TRUE(same(with("hermitian"), from_rows({{5, 1. - 2i}, {1. + 2i, 0}})));
}

TEST_F(Read, TakesEitherTriangleButNotAnEntryAndItsImage) {
  const std::string symmetric = banner + "coordinate pattern symmetric\n";
  EXPECT_TRUE(
      same(parse(symmetric + "3 3 2\n2 1\n2 3\n"), from_rows({{0, 1, 0}, {1, 0, 1}, {0, 1, 0}})));
  EXPECT_THAT(refusal(symmetric + "3 3 3\n2 3\n% note\n\n2 1\n3 2\n"),
              HasSubstr("line 7: entry (3, 2) mirrors the one on line 3"));
}

TEST_F(Read, ArraysGoColumnByColumn) {
  const auto path = scratch.file(banner + "array integer general\n2 3\n1\n2\n0\n4\n5\n6\n");
  const auto a = read<Dense<float>>(path);
  EXPECT_EQ(a.view()(0, 2), 5);
  EXPECT_EQ(a.view()(1, 0), 2);
  EXPECT_TRUE(same(download(read<Csr<double>>(path)), from_rows({{1, 0, 5}, {2, 4, 6}})));
  EXPECT_TRUE(same(parse(banner + "array real skew-symmetric\n3 3\n1\n2\n3\n"),
                   from_rows({{0, -1, -2}, {1, 0, -3}, {2, 3, 0}})));
}

TEST_F(Read, AVectorIsOneRowOrOneColumnOfEitherForm) {
  for (const std::string& text :
       {general + "3 1 2\n3 1 7\n1 1 5\n", general + "1 3 2\n1 3 7\n1 1 5\n",
        banner + "array real general\n1 3\n5\n0\n7\n",
        std::string("%%MatrixMarket vector coordinate real general\n3 2\n1 5\n3 7\n")}) {
    EXPECT_THAT(read<Vector<double>>(scratch.file(text)).to_vector(), ElementsAre(5, 0, 7));
  }
  EXPECT_THAT((refusal<FormatError, Vector<double>>(general + "2 2 0\n")),
              HasSubstr("a 2 x 2 matrix is not a vector"));
}

TEST_F(Read, CooKeepsOrderAndDuplicatesAndTheOthersSumThem) {
  const auto path = scratch.file(general + "2 2 4\n2 1 1\n1 2 0\n2 1 2\n1 1 4\n");
  const auto triplets = read<Coo<double>>(path);
  EXPECT_THAT(std::vector(triplets.values(), triplets.values() + triplets.nnz()),
              ElementsAre(1, 0, 2, 4));
  const Reference expected = from_triplets(2, 2, {{0, 0, 4}, {0, 1, 0}, {1, 0, 3}});
  EXPECT_TRUE(same(download(read<Csr<double>>(path)), expected));
  EXPECT_TRUE(same(download(to_csr(read<Csc<double>>(path))), expected));
}

TEST_F(Read, IndicesOfEveryLength) {
  std::string text = general + "9000000000000000000 9000000000000000000 38\n";
  std::vector<std::int64_t> expected;
  for (std::size_t length = 1; length <= 19; ++length) {
    const std::string digits = std::string("1928374650192837465").substr(0, length);
    text.append(digits + " 1 1\n").append("00" + digits).append("\t1\t1\n");
    expected.insert(expected.end(), 2, std::stoll(digits) - 1);
  }
  const auto a = read<Coo<double, std::int64_t>>(scratch.file(text));
  EXPECT_EQ(std::vector(a.row_indices(), a.row_indices() + a.nnz()), expected);
}

TEST_F(Read, NumbersRoundAsTheCLibraryRoundsThem) {
  Generator random;
  const auto digits = [&](Between count) {
    std::string text(random.integer(count), '0');
    for (char& digit : text) digit += random.integer({0, 9});
    return text;
  };
  // The first is rounded wrongly if it passes through double on its way to float.
  std::vector<std::string> words{"7.038531e-26", "9007199254740993",
                                 "1e-400",       "4.9e-324",
                                 "-0",           "5.",
                                 ".5",           "+1E+2",
                                 "0.0e99999",    "1e-00000005",
                                 "12345678.5",   "4503599627370497.5",
                                 "16777217"};
  while (words.size() < 20000) {
    std::string word = random.integer({0, 1}) == 0 ? "-" : "";
    word += digits({1, random.integer({1, 12})});
    if (random.integer({0, 3}) > 0) word += "." + digits({0, 22});
    if (random.integer({0, 1}) > 0) word += "e" + std::to_string(random.integer({-60, 25}));
    words.push_back(word);
  }
  std::string text = banner + "array real general\n" + std::to_string(words.size()) + " 1\n";
  for (const std::string& word : words) text += word + "\n";
  const auto path = scratch.file(text);
  for_each_instruction_set([&] {
    const auto doubles = read<Vector<double>>(path);
    const auto floats = read<Vector<float>>(path);
    for (std::size_t k = 0; k < words.size(); ++k) {
      ASSERT_EQ(doubles.data()[k], std::strtod(words[k].c_str(), nullptr)) << words[k];
      ASSERT_EQ(floats.data()[k], std::strtof(words[k].c_str(), nullptr)) << words[k];
    }
  });
}

TEST_F(Read, BlanksLineEndsAndCommentsMayVaryFromLineToLine) {
  Generator random;
  const auto usually = [&](const std::vector<std::string>& choices) {
    return choices[random.integer({0, 30}) > 0 ? 0 : random.integer({0, std::ssize(choices) - 1})];
  };
  constexpr int count = 12'000;
  std::string text = banner + "coordinate complex general\n1000000000 99 12000\n";
  std::vector<int> rows;
  std::vector<Scalar> values;
  for (int k = 0; k < count; ++k) {
    rows.push_back(static_cast<int>(random.integer({0, 1 << (k % 30)})));
    values.emplace_back(k / 64.0, -k);
    text += usually({"", " ", "\t ", "% 1 2 3 4\n", "\n", "+"}) + std::to_string(rows[k] + 1);
    for (const std::string& word :
         {std::to_string(k % 99 + 1), std::to_string(k / 64.0), std::to_string(-k)}) {
      text += usually({" ", "\t", "    "}) + word;
    }
    text += usually({"\n", "\r\n", "\r", " \n", "  % 7\n", "D0\n"});
  }
  const auto path = scratch.file(text);
  for_each_instruction_set([&] {
    const auto a = read<Coo<Scalar>>(path);
    EXPECT_TRUE(std::vector(a.row_indices(), a.row_indices() + a.nnz()) == rows);
    EXPECT_TRUE(std::vector(a.values(), a.values() + a.nnz()) == values);
  });
}

TEST_F(Read, RefusesWhatIsNotQuiteAnEntry) {
  for (const char* line :
       {"1 1",       "1 1 1 1", "1 1.5",     "1.0 1 1",     "1 1-1",  "1 1 1e",
        "1 1 1e+",   "1 1 --1", "1 1 +-1",   "1 1 .",       "1 1 -",  "1 1 0x10",
        "1 1 5%",    "1,1,1",   "1 1 1.2.3", "0 1 1",       "1 3 1",  "18446744073709551617 1 1",
        "1 1 1e309", "1 1\n1",  "1\n1 1 1",  "1 1 1 1 1 1", "1\v1 1", "1 1 1\xA0",
        "\xA0 1 1 1"}) {
    const std::string good = "2 2 2\n2 2 2\n2 2 2\n2 2 2\n";
    const std::string before = general + "2 2 9\n" += good;
    EXPECT_THAT(refusal(before + line + "\n" += good), HasSubstr("line 7: ")) << line;
    EXPECT_THAT(refusal(general + "2 2 1\n" + line + "\n"), HasSubstr("a.mtx: line 3: ")) << line;
  }
}

TEST_F(Read, RefusesValuesThatTheTypeCannotHold) {
  EXPECT_THAT((refusal<FormatError, Csr<float>>(general + "1 1 1\n1 1 1e39\n")),
              HasSubstr("line 3: the value '1e39' is too large for single precision"));
  EXPECT_THAT(refusal(banner + "coordinate complex general\n1 1 1\n1 1 1 0\n"),
              HasSubstr("complex"));
}

TEST_F(Read, NamesTheFirstBadLineOfALongFile) {
  for (const std::string end : {"\n", "\r\n", "\r"}) {
    auto lines = many_lines(100000, end);
    EXPECT_EQ(parse(joined(lines)).nnz(), 100000);
    EXPECT_THAT(refusal(joined(lines) + end + "1 1 1"), HasSubstr("line 100004: there are more"));
    lines[20000].insert(0, joined({"% two more lines", end, end}));
    lines[70000] = "1 1 x" + end;
    lines[90000] = "1 1 y" + end;
    EXPECT_THAT(refusal(joined(lines)), HasSubstr("line 70004: the value 'x'"));
  }
}

TEST_F(Read, ACrLfIsOneLineEndWhereverTheFileIsCut) {
  for (const std::string shift : {"", " "}) {
    const std::string blank_lines = joined(std::vector<std::string>(200000, "\r\n"));
    EXPECT_THAT(refusal(joined({general, "1 1 1", shift, blank_lines, "x"})),
                HasSubstr("line 200002: "));
  }
}

TEST_F(Read, RefusesHugeClaimsAndEndlessLines) {
  const std::string trillion = "1000000000000";
  for (const std::string& sizes : {trillion + " 5 1", "5 5 " + trillion}) {
    const std::string text = joined({general, sizes, "\n1 1 1\n"});
    EXPECT_THAT(refusal<IndexOverflow>(text), AllOf(HasSubstr("a.mtx"), HasSubstr("int64_t")));
    EXPECT_THAT((refusal<OutOfMemory, Csr<double, std::int64_t>>(text)),
                HasSubstr("a.mtx: line 2: " + trillion));
  }
  EXPECT_THAT(refusal(banner + "array real general\n" + trillion + " " + trillion + "\n"),
              HasSubstr("too large"));
  const std::string endless(3 << 20, '1');
  EXPECT_THAT(refusal(endless), HasSubstr("line 1: the line is longer than 1 MiB"));
  EXPECT_THAT(refusal(general + "1 1 2\n1 1 1\n" + endless), HasSubstr("line 4: the line is"));
}

TEST_F(Read, ShowsControlCharactersAsText) {
  EXPECT_THAT(refusal(general + "1 1 1\n1 1 \x1b[2J\n"), HasSubstr("'\\x1b[2J'"));
}

TEST_F(Read, SaysWhyAFileCannotBeOpened) {
  EXPECT_THAT(message_of<FileError>([&] { read<Csr<double>>(scratch / "absent.mtx"); }),
              HasSubstr("absent.mtx: cannot open"));
  EXPECT_THAT(message_of<FileError>([&] { read<Csr<double>>(scratch / ""); }),
              HasSubstr("cannot read"));
  EXPECT_THAT(refusal(""), HasSubstr("empty"));
}

TEST_F(Read, TheHeaderComesFirstAndTheMatrixOnce) {
  MatrixFile file(scratch.file(banner + "coordinate integer symmetric\n4 4 1\n2 1 3\n"));
  EXPECT_EQ(file.header().rows, 4);
  EXPECT_EQ(file.header().entries, 1);
  EXPECT_EQ(file.header().field, Field::integer);
  EXPECT_EQ(file.header().symmetry, Symmetry::symmetric);
  EXPECT_EQ(file.read<Csr<double>>().nnz(), 2);
  EXPECT_THROW(file.read<Csr<double>>(), InvalidArgument);
}

TEST_F(Read, ProgressRisesToOneOnTheCallingThreadAndCanCancel) {
  const auto path = scratch.file(joined(many_lines(100000)));
  std::vector<double> fractions;
  const auto note = [&, caller = std::this_thread::get_id()](double fraction) {
    EXPECT_EQ(std::this_thread::get_id(), caller);
    fractions.push_back(fraction);
  };
  read<Csr<double>>(path, note);
  EXPECT_TRUE(std::ranges::is_sorted(fractions));
  EXPECT_EQ(fractions.back(), 1);

  const ThreadCount alone(1);
  fractions.clear();
  read<Csr<double>>(path, note);
  EXPECT_GT(fractions.size(), 3);
  EXPECT_THROW(read<Csr<double>>(path, [](double) { throw std::range_error("stop"); }),
               std::range_error);
}

TEST_F(Read, PeakMemoryStaysUnderThreeTimesTheMatrix) {
  const ThreadCount two(2);
  Generator random;
  const std::int64_t rows = 100000;
  write(scratch / "a.mtx", upload(rows, rows, random.triplets(rows, rows, 1500000), Device::cpu()));
  const std::size_t before = Device::cpu().memory_usage().in_use;
  Device::cpu().reset_peak_memory();
  const auto a = read<Csr<double>>(scratch / "a.mtx");
  const MemoryUsage usage = Device::cpu().memory_usage();
  EXPECT_LT(usage.peak - before, 3 * (usage.in_use - before));
}

}  // namespace
}  // namespace sparsa::test
