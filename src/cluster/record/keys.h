// A function `visitKeys(value, key)` names each key of an object once, and serves both of these. A key that is absent
// or null leaves the value as it was.
#pragma once

#include "cluster/record/fields.h"

namespace busbar::cluster {

struct Range {
  double least = 0;
  double most = kLargestFigure;
};

class KeyWriter {
 public:
  template <typename Value>
  void operator()(const char* key, const Value& value, Range /*allowed*/ = {}) {
    object.add(key, value);
  }
  template <typename Enum, typename Words>
  void named(const char* key, Enum value, const Words& words) {
    object.add(key, words.at(static_cast<size_t>(value)));
  }

  Json object = Json::object();
};

class KeyReader {
 public:
  explicit KeyReader(const JsonField& object) : object_(object) {}

  template <typename Value>
  void operator()(const char* key, Value& value, Range allowed = {}) {
    const JsonField field = object_[key];
    if (!field) return;
    if constexpr (std::is_same_v<Value, bool>) {
      value = field.boolean();
    } else if constexpr (std::is_integral_v<Value>) {
      value =
          static_cast<Value>(field.integer(static_cast<int64_t>(allowed.least), static_cast<int64_t>(allowed.most)));
    } else {
      value = field.number(allowed.least, allowed.most);
    }
  }
  template <typename Enum, typename Words>
  void named(const char* key, Enum& value, const Words& words) {
    if (const JsonField field = object_[key]) value = static_cast<Enum>(choiceOf(field, words));
  }

 private:
  JsonField object_;
};

}  // namespace busbar::cluster
