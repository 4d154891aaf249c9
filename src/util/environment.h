// A snapshot of environment variables, in which an empty one counts as unset.
#pragma once

#include <map>
#include <optional>
#include <string>

namespace busbar {

using Settings = std::map<std::string, std::string>;

class Environment {
 public:
  explicit Environment(const Settings& variables = {});
  static Environment ofThisProcess();

  std::optional<std::string> get(const std::string& name) const;
  bool has(const std::string& name) const { return variables_.count(name) > 0; }

  // The variables that affect a run, less any that could hold a secret.
  Settings runSettings() const;

 private:
  Settings variables_;
};

}  // namespace busbar
