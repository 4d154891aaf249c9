// Tells the comments of a table from the number signs in its names and headings.
#pragma once

#include <string>
#include <string_view>

namespace busbar::cluster {

bool isComment(std::string_view line);
// A comment, or a line with no letter or digit, such as a rule under the header.
bool holdsNoRow(const std::string& line);

// Cuts a comment whose sign stands between blanks.
std::string withoutComment(const std::string& line);
// The same, but the sign that ends the heading "Switch #" starts none.
std::string headerWithoutComment(const std::string& line);
// Cuts a comment with no blank after its sign, as in "leaf0 #new". "Rack #4" and "Leaf #A" are names, unless
// `evenOfNumbers`.
std::string withoutRemark(const std::string& line, bool evenOfNumbers = false);

}  // namespace busbar::cluster
