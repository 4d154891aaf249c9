// Which column of a table of hosts means what.
#pragma once

#include "cluster/topology_files/readers.h"
#include "cluster/topology_files/table_cells.h"

namespace busbar::cluster {

struct TableLayout {
  Separator separator = Separator::Blank;
  size_t headerLine = 0;  // 0 if there is no header. What stands above it is a title
  std::vector<std::string> header{};
  size_t hostColumn = 0;
  std::vector<std::vector<size_t>> tierColumns{};  // from the leaf up; several columns for a leaf per rail
  std::optional<size_t> domainColumn{};
  std::optional<size_t> blockColumn{};
  std::optional<size_t> rackColumn{};  // only where the leaves are numbers, which may begin anew in each rack
};

// "the columns 'host', 'ToR' as leaf".
std::string columnsText(const TableLayout& layout);

// From the header. Without one, the host comes first, then its leaf, then each tier above.
TableLayout layoutOf(const std::vector<NumberedLine>& lines);

}  // namespace busbar::cluster
