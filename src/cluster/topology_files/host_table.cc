// A plain table of hosts and their switches.
#include <algorithm>

#include "cluster/topology_files/table_comments.h"
#include "cluster/topology_files/table_layout.h"
#include "util/text.h"

namespace busbar::cluster {
namespace {

class HostTable {
 public:
  explicit HostTable(TableLayout layout) : layout_(std::move(layout)) {}

  void read(const NumberedLine& line) {
    const std::vector<std::string> cells = checkedCells(line);
    if (cells == layout_.header) return;  // repeated, as where two exports were joined
    const std::string hostList = layout_.hostColumn < cells.size() ? cells[layout_.hostColumn] : "";
    const std::vector<std::string> names = expander_.expand(hostList, line.number);
    if (names.empty()) return;
    const auto valueIn = [&](std::optional<size_t> column) { return checkedName(valueAt(cells, column), line.number); };
    for (size_t tier = 0; tier < layout_.tierColumns.size(); ++tier) {
      for (const size_t column : layout_.tierColumns[tier]) {
        if (column >= cells.size()) break;
        plugIn(names, tier, valueIn(column), line.number);
      }
    }
    const std::string domain = valueIn(layout_.domainColumn);
    const std::string block = valueIn(layout_.blockColumn);
    for (const std::string& name : names) {
      Host& host = hosts_[lowerCase(name)];
      setOnce(host.domain, domain, name, line.number);
      setOnce(host.block, block, name, line.number);
    }
    constexpr size_t kMostHosts = 1 << 18;
    if (hosts_.size() > kMostHosts)
      refuseLine(line.number, "the table is past the limit of " + groupDigits(kMostHosts) + " hosts");
    if (layout_.rackColumn)
      checkNumbering(valueIn(layout_.tierColumns[0][0]), valueIn(layout_.rackColumn), line.number);
  }

  HostLocations locations() {
    HostLocations locations;
    for (const auto& [name, host] : hosts_) {
      Location location{{}, host.domain, host.block};
      for (size_t tier = 0; host.tiers.count(tier) > 0; ++tier)
        location.switches.push_back(setNames_.nameOf(host.tiers.at(tier)));
      if (location.isKnown()) locations[name] = location;
    }
    reconcilePaths(locations);
    return locations;
  }

 private:
  struct Host {
    std::map<size_t, std::set<std::string>> tiers{};  // a host may have a row for each rail
    std::string domain{};
    std::string block{};
  };

  void plugIn(const std::vector<std::string>& hosts, size_t tier, const std::string& name, size_t line) {
    constexpr size_t kMostPairs = 1 << 20;
    if (name.empty()) return;
    for (const std::string& host : hosts) {
      if (hosts_[lowerCase(host)].tiers[tier].insert(name).second) ++pairs_;
    }
    if (pairs_ > kMostPairs)
      refuseLine(line, "the table is past the limit of " + groupDigits(kMostPairs) + " pairs of host and switch");
  }

  void checkNumbering(const std::string& leaf, const std::string& rack, size_t line) {
    if (leaf.empty() || rack.empty() || rackOfLeaf_.try_emplace(leaf, rack).first->second == rack) return;
    refuseLine(line, "the switch " + quote(leaf) + " is in the racks " + quote(rackOfLeaf_[leaf]) + " and " +
                         quote(rack) +
                         ", and may be one or two; give each switch a name of its own, in a column called leaf");
  }

  // In a row that fills the header, a remark ends with its cell, and "#4" is a name.
  std::optional<std::vector<std::string>> cellsWithoutRemarks(const std::string& text, Separator separator) const {
    std::optional<std::vector<std::string>> whole = cellsOf(text, separator);
    const bool fillsHeader = whole && whole->size() == layout_.header.size();
    const std::string cut = withoutRemark(text, separator == Separator::Blank && !fillsHeader);
    if (cut == text) return whole;
    if (!fillsHeader || isSpacing(separator)) return cellsOf(cut, separator);
    for (std::string& cell : *whole) cell = std::string(trim(withoutRemark(cell)));
    return whole;
  }

  std::vector<std::string> checkedCells(const NumberedLine& line) const {
    const std::string text = withoutComment(line.text);
    std::optional<std::vector<std::string>> cells = cellsWithoutRemarks(text, layout_.separator);
    if (!cells) refuseLine(line.number, "a quote is left open");
    // Tabs may only be there to align what was typed.
    if (layout_.separator == Separator::Tab && cells->size() != layout_.header.size()) {
      std::optional<std::vector<std::string>> spaced = cellsWithoutRemarks(text, Separator::Blank);
      if (spaced && spaced->size() == layout_.header.size()) cells = std::move(spaced);
    }
    while (!cells->empty() && cells->back().empty() && cells->size() > layout_.header.size()) cells->pop_back();
    if (layout_.header.empty()) {
      if (startsWith(trim(text), "|") && !cells->empty()) cells->erase(cells->begin());
      checkWithoutHeader(*cells, line);
    } else if (cells->size() > layout_.header.size()) {
      refuseCount(*cells, line, "put a cell that holds a separator in quotes");
    } else if (cells->size() < layout_.header.size() && isSpacing(layout_.separator)) {
      refuseCount(*cells, line, "write - for an empty one");
    }
    return *cells;
  }

  [[noreturn]] void refuseCount(const std::vector<std::string>& cells, const NumberedLine& line,
                                const std::string& advice) const {
    refuseLine(line.number, quote(line.text) + " has " + counted(cells.size(), "cell") + ", but the header has " +
                                groupDigits(layout_.header.size()) + "; " + advice);
  }

  // Nothing else tells such a table from a host file, or from one whose commas list hosts.
  static void checkWithoutHeader(const std::vector<std::string>& cells, const NumberedLine& line) {
    if (cells.size() < 2 || contains(withoutRemark(line.text), "="))
      refuseLine(line.number, quote(line.text) + " is not a host followed by its leaf switch");
    if (cells.size() > kMostSwitchTiers + 1)
      refuseLine(line.number, format("it is past the limit of %zu tiers", kMostSwitchTiers));
    for (const std::string& cell : cells) {
      if (cell.find_first_of(" \t") == std::string::npos || contains(cell, "[")) continue;
      if (contains(line.text, '"' + cell + '"')) continue;
      refuseLine(line.number, quote(cell) + " may be one cell or several; add a header, such as host,leaf");
    }
  }

  // "" if there is none. Names that differ only in case are one, spelled as it first was.
  std::string valueAt(const std::vector<std::string>& cells, std::optional<size_t> column) {
    if (!column || *column >= cells.size() || meansNothing(cells[*column])) return "";
    return spellings_.try_emplace(lowerCase(cells[*column]), cells[*column]).first->second;
  }

  static void setOnce(std::string& kept, const std::string& value, const std::string& host, size_t line) {
    if (kept.empty()) kept = value;
    if (!value.empty() && kept != value) refuseLine(line, quote(host) + " is already in " + quote(kept));
  }

  const TableLayout layout_;
  NameExpander expander_;
  SwitchSetNames setNames_;
  Settings spellings_;
  Settings rackOfLeaf_;
  size_t pairs_ = 0;
  std::map<std::string, Host> hosts_;
};

}  // namespace

Topology readHostTable(const std::vector<NumberedLine>& lines) {
  const TableLayout layout = layoutOf(lines);
  HostTable table(layout);
  for (size_t index = 0; index < lines.size(); ++index) {
    NumberedLine row = lines[index];
    if (row.number <= layout.headerLine || holdsNoRow(row.text)) continue;
    // A spreadsheet's cell of remarks may run over a few lines, in quotes.
    constexpr size_t kMostLinesOfRow = 10;
    const size_t last = std::min(index + kMostLinesOfRow, lines.size()) - 1;
    while (index < last && !cellsOf(row.text, layout.separator)) row.text += " " + lines[++index].text;
    table.read(row);
  }
  return topologyOf(columnsText(layout), table.locations());
}

}  // namespace busbar::cluster
