// Small string helpers.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace busbar {

std::string format(const char* pattern, ...) __attribute__((format(printf, 1, 2)));

std::string_view trim(std::string_view text);
std::string toUpper(std::string_view text);
std::vector<std::string> split(std::string_view text, char separator);
std::string join(const std::vector<std::string>& parts, std::string_view separator = ", ");

inline bool startsWith(std::string_view text, std::string_view prefix) {
  return text.substr(0, prefix.size()) == prefix;
}
inline bool endsWith(std::string_view text, std::string_view suffix) {
  return text.size() >= suffix.size() && text.substr(text.size() - suffix.size()) == suffix;
}
inline bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

// Input quoted for a message: on one line, and cut if long.
std::string quote(std::string_view text);

// "a, b, c and 9 more".
std::string listSome(const std::vector<std::string>& names, size_t most = 8);

// "rank 3" or "ranks 0-2,5".
std::string numbered(const std::string& noun, std::vector<int> numbers);

// "1 node" or "2 nodes".
std::string counted(uint64_t count, const std::string& noun);

// Parsers of the table mistake long runs of digits for sizes, so these write "1.5 GiB" and "1,048,576".
std::string humanBytes(double bytes);
std::string groupDigits(uint64_t number);

// FNV-1a: the same on every host, and not for secrecy.
uint64_t fingerprint(std::string_view text);

}  // namespace busbar
