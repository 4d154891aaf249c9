// A list of names as NCCL's variables write it: prefixes, after "=" whole names, and after "^" those to leave out.
#pragma once

#include "util/text.h"

namespace busbar {

struct NameRule {
  explicit NameRule(std::string_view text) : excludes(startsWith(text, "^")) {
    text.remove_prefix(excludes ? 1 : 0);
    exact = startsWith(text, "=");
    list = text.substr(exact ? 1 : 0);
  }

  bool fits(std::string_view name, std::string_view entry) const {
    return exact ? name == entry : startsWith(name, entry);
  }

  bool excludes;
  bool exact;
  std::string list;  // of entries, parted by commas
};

}  // namespace busbar
