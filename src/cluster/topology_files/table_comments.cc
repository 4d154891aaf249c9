#include "cluster/topology_files/table_comments.h"

#include <algorithm>
#include <cctype>

#include "cluster/topology_files/readers.h"
#include "util/text.h"

namespace busbar::cluster {

bool isComment(std::string_view line) {
  // A spreadsheet's first column may be called "#".
  return startsWith(line, "#") && line.substr(1).find_first_of(",;|\t") != 0;
}

bool holdsNoRow(const std::string& line) {
  const auto isWordy = [](char letter) { return std::isalnum(static_cast<unsigned char>(letter)) != 0; };
  return isComment(trim(line)) || startsWith(line, "```") || std::none_of(line.begin(), line.end(), isWordy);
}

std::string withoutComment(const std::string& line) {
  const std::string before = line.substr(0, std::min(line.find(" # "), line.find("\t# ")));
  const bool isInQuotes = std::count(before.begin(), before.end(), '"') % 2 == 1;
  return isInQuotes ? line : before;
}

std::string withoutRemark(const std::string& line, bool evenOfNumbers) {
  bool isInQuotes = false;
  for (size_t at = 0; at < line.size(); ++at) {
    if (line[at] == '"') isInQuotes = !isInQuotes;
    if (line[at] != '#' || isInQuotes || (at > 0 && !contains(" \t,;|", line.substr(at - 1, 1)))) continue;
    if (lowerCase(line.substr(at, 4)) == "#n/a") continue;
    const auto isLetter = [&](size_t place) { return std::isalpha(static_cast<unsigned char>(line[place])) != 0; };
    const bool isNumber =
        isLetter(at + 1) ? !isLetter(at + 2) : std::isdigit(static_cast<unsigned char>(line[at + 1])) != 0;
    if (evenOfNumbers || !isNumber) return line.substr(0, at);
  }
  return line;
}

std::string headerWithoutComment(const std::string& line) {
  for (size_t sign = 0; (sign = line.find('#', sign + 1)) != std::string::npos;) {
    const std::string_view rest = std::string_view(line).substr(sign + 1);
    const bool followsWord =
        sign > 1 && line[sign - 1] == ' ' && std::isalpha(static_cast<unsigned char>(line[sign - 2])) != 0;
    const bool endsCell = rest.size() > 1 && rest[0] == ' ' && contains("|,;\t ", rest.substr(1, 1));
    if (followsWord && endsCell) return line;
  }
  return withoutComment(line);
}

}  // namespace busbar::cluster
