// Reads a square table of numbers, as people, scripts and spreadsheets write it.
#pragma once

#include <string>
#include <vector>

namespace busbar {

using Matrix = std::vector<std::vector<double>>;

constexpr size_t kWidestMatrix = 4096;
constexpr size_t kLargestMatrixFile = 256 << 20;

// Both throw a usage error that names the line at fault.
Matrix parseMatrix(const std::string& text);
Matrix readMatrixFile(const std::string& path);

}  // namespace busbar
