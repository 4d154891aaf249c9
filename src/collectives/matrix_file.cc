#include "collectives/matrix_file.h"

#include <algorithm>

#include "model/failure.h"
#include "util/files.h"
#include "util/numbers.h"
#include "util/text.h"

namespace busbar {
namespace {

[[noreturn]] void reject(size_t line, const std::string& problem) {
  throw Error(kExitUsage, "line " + groupDigits(line) + " " + problem);
}

// A line has one kind of separator, so that "1,5;2,5" and "1,000 2,000" are refused rather than misread.
std::vector<std::string_view> cellsOf(std::string_view line) {
  const char* separators = contains(line, ";") ? ";" : contains(line, ",") ? "," : " \t";
  std::vector<std::string_view> cells;
  for (size_t start = 0; start < line.size() && cells.size() <= kWidestMatrix;) {
    const size_t end = std::min(line.find_first_of(separators, start), line.size());
    std::string_view cell = trim(line.substr(start, end - start));
    if (cell.size() >= 2 && cell.front() == '"' && cell.back() == '"') cell = trim(cell.substr(1, cell.size() - 2));
    if (!cell.empty() || separators[0] != ' ') cells.push_back(cell);
    start = end + 1;
  }
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

std::vector<double> parseRow(std::string_view text, size_t line) {
  const std::vector<std::string_view> cells = cellsOf(text.substr(0, text.find('#')));
  if (cells.size() > kWidestMatrix) reject(line, "has more than " + groupDigits(kWidestMatrix) + " entries");
  std::vector<double> row;
  for (const std::string_view cell : cells) {
    const auto bytes = parseAmount(cell);
    if (!bytes) reject(line, "has " + quote(cell) + " where a number of bytes belongs, plain and not negative");
    row.push_back(*bytes);
  }
  return row;
}

}  // namespace

Matrix parseMatrix(const std::string& text) {
  const std::string plain = withoutEncodingMarks(text);
  Matrix matrix;
  size_t line = 0;
  size_t lastRowLine = 0;
  for (size_t start = 0; start < plain.size();) {
    const size_t end = std::min(plain.find_first_of("\r\n", start), plain.size());
    std::vector<double> row = parseRow(std::string_view(plain).substr(start, end - start), ++line);
    start = end + (plain.compare(end, 2, "\r\n") == 0 ? 2 : 1);
    if (row.empty()) continue;
    const size_t width = matrix.empty() ? row.size() : matrix[0].size();
    if (row.size() != width) reject(line, format("has %zu entries, but the first row has %zu", row.size(), width));
    if (matrix.size() == width) reject(line, format("is one row too many for a square of %zu columns", width));
    matrix.push_back(std::move(row));
    lastRowLine = line;
  }
  if (matrix.empty()) throw Error(kExitUsage, "it holds no numbers");
  if (matrix.size() < matrix[0].size()) {
    reject(lastRowLine, format("ends the table at %zu rows, but it has %zu columns", matrix.size(), matrix[0].size()));
  }
  return matrix;
}

Matrix readMatrixFile(const std::string& path) {
  try {
    const auto text = readFile(path, kLargestMatrixFile);
    if (!text) throw Error(kExitUsage, errnoText());
    return parseMatrix(*text);
  } catch (const Error& error) {
    throw Error(kExitUsage, "NCCL_TESTS_ALLTOALLV_MATRIX_FILE " + quote(path) + ": " + error.what());
  }
}

}  // namespace busbar
