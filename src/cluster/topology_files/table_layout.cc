#include "cluster/topology_files/table_layout.h"

#include <algorithm>
#include <utility>

#include "cluster/topology_files/table_comments.h"
#include "model/failure.h"
#include "util/text.h"

namespace busbar::cluster {
namespace {

enum class ColumnRole { Unknown, Host, Name, Tier, Rack, Domain, Block };

struct Column {
  ColumnRole role = ColumnRole::Unknown;
  int height = 0;     // orders the tiers
  int vagueness = 0;  // of the columns of one tier, only the least vague count
};

constexpr int kHighestLeaf = 11;  // "tier 1"
constexpr int kPodHeight = 25;
constexpr int kVaguenessOfNumbers = 10;

bool hasAnyWord(const std::string& heading, const std::set<std::string>& words) {
  std::string word;
  for (const char letter : lowerCase(heading) + " ") {
    if (letter >= 'a' && letter <= 'z') {
      word += letter;
    } else if (words.count(std::exchange(word, "")) > 0) {
      return true;
    }
  }
  return false;
}

// As "Leaf (port)" and "Switch (storage)" do. "Leaf (port 2)" is the leaf of a NIC's second port.
bool namesSomethingElse(const std::string& heading) {
  const bool isNumbered = heading.find_first_of("0123456789") != std::string::npos;
  return hasAnyWord(heading, {"cable", "speed", "model", "serial", "firmware", "ip", "address", "mac", "lid"}) ||
         hasAnyWord(heading, {"storage", "management", "mgmt", "oob", "bmc"}) ||
         (!isNumbered && hasAnyWord(heading, {"port", "ports", "interface", "slot"}));
}

// "Leaf Switch ID (rail 3)" is "leaf": the letters alone, less the words that only qualify.
std::string stemOf(const std::string& heading) {
  std::string stem;
  for (const char letter : lowerCase(heading.substr(0, heading.find('(')))) {
    if (letter >= 'a' && letter <= 'z') stem += letter;
  }
  for (const std::string_view ending : {"name", "id", "rail", "switch", "sw"}) {
    if (stem.size() > ending.size() && endsWith(stem, ending)) stem.resize(stem.size() - ending.size());
  }
  for (const std::string_view beginning : {"ib", "compute", "gpu", "nvlink", "nvl", "rail"}) {
    if (stem.size() > beginning.size() && startsWith(stem, beginning)) stem.erase(0, beginning.size());
  }
  return stem;
}

Column columnNamed(const std::string& heading) {
  using Role = ColumnRole;
  static const std::map<std::string, Column> kColumns{
      {"host", {Role::Host}},      {"hosts", {Role::Host}},           {"node", {Role::Host}},
      {"nodes", {Role::Host}},     {"nodelist", {Role::Host}},        {"server", {Role::Name}},
      {"machine", {Role::Name}},   {"instance", {Role::Name}},        {"name", {Role::Name}},
      {"leaf", {Role::Tier, 0}},   {"tor", {Role::Tier, 0, 1}},       {"switch", {Role::Tier, 0, 2}},
      {"rack", {Role::Rack}},      {"aggregation", {Role::Tier, 15}}, {"agg", {Role::Tier, 15}},
      {"spine", {Role::Tier, 20}}, {"pod", {Role::Tier, kPodHeight}}, {"superspine", {Role::Tier, 30}},
      {"core", {Role::Tier, 40}},  {"domain", {Role::Domain}},        {"clique", {Role::Domain}},
      {"nvlink", {Role::Domain}},  {"block", {Role::Block}}};
  const std::string stem = stemOf(heading);
  if (stem == "tier" || stem == "level") {
    const size_t digit = heading.find_first_of("0123456789");
    if (digit != std::string::npos) return {Role::Tier, 10 * (heading[digit] - '0') + 1};
  }
  const auto known = kColumns.find(stem);
  if (known == kColumns.end()) return {};
  Column column = known->second;
  if (column.role != Role::Tier) return column;
  if (namesSomethingElse(heading)) return {};
  if (endsWith(heading, "#")) column.vagueness += kVaguenessOfNumbers;
  return column;
}

// Empty unless the cells name a column of hosts and one that places them.
std::optional<TableLayout> layoutUnder(const std::vector<std::string>& header) {
  std::map<ColumnRole, size_t> firstOf;
  std::map<int, std::map<int, std::vector<size_t>>> tiersByHeight;  // and then by vagueness
  for (size_t index = 0; index < header.size(); ++index) {
    const Column column = columnNamed(header[index]);
    firstOf.emplace(column.role, index);
    if (column.role == ColumnRole::Tier) tiersByHeight[column.height][column.vagueness].push_back(index);
  }
  const auto find = [&](ColumnRole role) -> std::optional<size_t> {
    if (firstOf.count(role) == 0) return std::nullopt;
    return firstOf[role];
  };
  const bool hasLeaf = !tiersByHeight.empty() && tiersByHeight.begin()->first <= kHighestLeaf;
  if (const auto rack = find(ColumnRole::Rack); rack && !hasLeaf) tiersByHeight[0][0] = {*rack};

  TableLayout layout;
  layout.header = header;
  layout.domainColumn = find(ColumnRole::Domain);
  layout.blockColumn = find(ColumnRole::Block);
  for (const auto& [height, columns] : tiersByHeight) layout.tierColumns.push_back(columns.begin()->second);
  if (hasLeaf && tiersByHeight.begin()->second.begin()->first >= kVaguenessOfNumbers)
    layout.rackColumn = find(ColumnRole::Rack);
  const std::optional<size_t> host = find(ColumnRole::Host) ? find(ColumnRole::Host) : find(ColumnRole::Name);
  if (!host || (layout.tierColumns.empty() && !layout.domainColumn && !layout.blockColumn)) return std::nullopt;
  layout.hostColumn = *host;
  return layout;
}

bool isKnownHeading(const std::string& cell) { return columnNamed(cell).role != ColumnRole::Unknown; }

size_t cellCount(const NumberedLine& line, Separator separator) {
  return cellsOf(withoutRemark(withoutComment(line.text)), separator).value_or(std::vector<std::string>{}).size();
}

// Else a higher tier would pass for the leaves, though a column that was not understood holds them.
TableLayout withCertainLeaves(TableLayout layout) {
  const Column lowest = layout.tierColumns.empty() ? Column{} : columnNamed(layout.header[layout.tierColumns[0][0]]);
  const bool isTier = lowest.role == ColumnRole::Tier;
  if (isTier && lowest.height <= kHighestLeaf) return layout;
  const bool needsTierBelow = isTier && lowest.height != kPodHeight;
  for (const std::string& heading : layout.header) {
    if (isKnownHeading(heading) || stemOf(heading).empty()) continue;
    const bool mentionsLeaf = hasAnyWord(heading, {"leaf", "leaves", "tor", "switch", "sw"});
    const bool isDetail = namesSomethingElse(heading);
    if (needsTierBelow ? mentionsLeaf || !isDetail : mentionsLeaf && !isDetail) {
      refuseLine(layout.headerLine, "no column is called leaf, and " + quote(heading) +
                                        " is not understood; put the heading leaf over the leaf switches");
    }
  }
  return layout;
}

// A title or a comment, such as "Host to leaf map", may hold the same words as a header. It has others too, and seldom
// fits the row below.
std::optional<TableLayout> layoutIfHeader(const NumberedLine& line, const NumberedLine& nextRow) {
  const bool commented = isComment(trim(line.text));
  const std::string text = commented ? line.text.substr(line.text.find('#') + 1) : headerWithoutComment(line.text);
  std::optional<TableLayout> misfit;
  for (const Separator separator : kSeparators) {
    const std::vector<std::string> cells = cellsOf(text, separator).value_or(std::vector<std::string>{});
    std::optional<TableLayout> layout = layoutUnder(cells);
    if (!layout) continue;
    layout->separator = separator;
    layout->headerLine = line.number;
    const bool allKnown = std::all_of(cells.begin(), cells.end(), isKnownHeading);
    if (commented && !allKnown) continue;
    if (cellCount(nextRow, separator) == cells.size() || (!commented && !isSpacing(separator))) return layout;
    if (!misfit && !commented && allKnown) misfit = layout;
  }
  return misfit;
}

TableLayout layoutWithoutHeader(const std::vector<const NumberedLine*>& rows) {
  TableLayout layout;
  for (const Separator separator : kSeparators) {
    const auto isSplit = [&](const NumberedLine* row) { return cellCount(*row, separator) > 1; };
    if (2 * static_cast<size_t>(std::count_if(rows.begin(), rows.end(), isSplit)) <= rows.size()) continue;
    if (separator != Separator::Tab) layout.separator = separator;
    break;
  }
  const NumberedLine& first = *rows[0];
  const auto cells = cellsOf(withoutComment(first.text), layout.separator).value_or(std::vector<std::string>{});
  for (const std::string& cell : cells) {
    const bool hasDigit = cell.find_first_of("0123456789") != std::string::npos;
    if (cells.size() > 1 && !hasDigit && columnNamed(cell).role == ColumnRole::Host)
      refuseLine(first.number, "the header needs a column called leaf, switch, rack, block or domain");
  }
  for (size_t tier = 0; tier < kMostSwitchTiers; ++tier) layout.tierColumns.push_back({tier + 1});
  return layout;
}

}  // namespace

std::string columnsText(const TableLayout& layout) {
  if (layout.header.empty()) return "a table of host, leaf and any tiers above";
  std::vector<std::string> columns;
  const auto add = [&](const std::vector<size_t>& indexes, const std::string& meaning) {
    std::string text = quote(layout.header[indexes[0]]);
    if (indexes.size() > 1) text += (indexes.size() == 2 ? " and " : " to ") + quote(layout.header[indexes.back()]);
    columns.push_back(lowerCase(text) == quote(meaning) ? text : text + " as " + meaning);
  };
  add({layout.hostColumn}, "host");
  for (size_t tier = 0; tier < layout.tierColumns.size(); ++tier)
    add(layout.tierColumns[tier], tier == 0 ? "leaf" : format("tier %zu", tier + 1));
  if (layout.domainColumn) add({*layout.domainColumn}, "domain");
  if (layout.blockColumn) add({*layout.blockColumn}, "block");
  return "the columns " + join(columns);
}

TableLayout layoutOf(const std::vector<NumberedLine>& lines) {
  constexpr size_t kMostTitleRows = 10;
  constexpr ptrdiff_t kMostCommentsTried = 100;
  std::vector<const NumberedLine*> rows;
  for (const NumberedLine& line : lines) {
    if (!holdsNoRow(line.text)) rows.push_back(&line);
  }
  if (rows.empty()) throw Error(FailureKind::Usage, "it is empty");
  size_t nextRow = 0;
  std::optional<TableLayout> inComment;
  for (const NumberedLine& line : lines) {
    const bool isRow = nextRow < rows.size() && &line == rows[nextRow];
    if (nextRow > kMostTitleRows) break;
    if (isRow) ++nextRow;
    // Each comment that is tried costs a pass over the row below it.
    if (!isRow && nextRow < rows.size() && rows[nextRow] - &line > kMostCommentsTried) continue;
    const std::optional<TableLayout> layout =
        layoutIfHeader(line, nextRow < rows.size() ? *rows[nextRow] : NumberedLine{});
    if (layout && isRow) return withCertainLeaves(*layout);
    if (layout && nextRow == 0) inComment = layout;
  }
  return inComment ? withCertainLeaves(*inComment) : layoutWithoutHeader(rows);
}

}  // namespace busbar::cluster
