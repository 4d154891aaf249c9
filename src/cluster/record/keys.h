// A function `visitKeys(value, key)` names each key of an object once, for the writer and the reader alike:
//   key("switch_port", cable.leafPort, Range{0, UINT8_MAX});  // the reader refuses an object without it
//   key.optional("serial", gpu.serial);                       // absent or null, it leaves the value as it was
// The third argument is the rule: a Range, the words of an enumeration in its order, or NullIfEmpty. That of a list or
// a map holds for its items. The function must be in this namespace itself, to be found by the type of its value.
#pragma once

#include <limits>
#include <map>
#include <type_traits>

#include "cluster/record/fields.h"

namespace busbar::cluster {

struct Range {
  double least = 0;
  double most = std::numeric_limits<double>::max();
};

constexpr Range kFigure{0, kLargestFigure};
constexpr Range kCount{0, kLargestCount};

// For a text.
struct NullIfEmpty {};

class KeyWriter {
 public:
  template <typename Value, typename Rule = Range>
  void operator()(const char* key, const Value& value, const Rule& rule = {}) {
    object.add(key, jsonOf(value, rule));
  }
  template <typename Value, typename Rule = Range>
  void optional(const char* key, const Value& value, const Rule& rule = {}) {
    (*this)(key, value, rule);
  }
  // By value, as visitKeys takes what the reader can change.
  template <typename Record>
  void addKeysOf(Record record) {
    visitKeys(record, *this);
  }

  template <typename Value, typename Rule = Range>
  static Json jsonOf(const Value& value, const Rule& rule = {}) {
    if constexpr (std::is_enum_v<Value>) {
      return rule.at(static_cast<size_t>(value));
    } else if constexpr (std::is_constructible_v<Json, Value>) {
      return Json(value);
    } else {
      KeyWriter writer;
      writer.addKeysOf(value);
      return std::move(writer.object);
    }
  }
  static Json jsonOf(const std::string& text, NullIfEmpty /*rule*/) { return Json::textOrNull(text); }
  template <typename Item, typename Rule = Range>
  static Json jsonOf(const std::vector<Item>& items, const Rule& rule = {}) {
    return Json::array(items, [&](const Item& item) { return jsonOf(item, rule); });
  }
  template <typename Item, typename Rule = Range>
  static Json jsonOf(const std::map<std::string, Item>& items, const Rule& rule = {}) {
    Json members = Json::object();
    for (const auto& [key, item] : items) members.add(key, jsonOf(item, rule));
    return members;
  }

  Json object = Json::object();
};

class KeyReader {
 public:
  explicit KeyReader(const JsonField& object) : object_(object) {}

  template <typename Value, typename Rule = Range>
  void operator()(const char* key, Value& value, const Rule& rule = {}) {
    read(object_[key], value, rule);
  }
  template <typename Value, typename Rule = Range>
  void optional(const char* key, Value& value, const Rule& rule = {}) {
    if (const JsonField field = object_[key]) read(field, value, rule);
  }

  template <typename Value, typename Rule = Range>
  static void read(const JsonField& field, Value& value, const Rule& rule = {}) {
    if constexpr (std::is_enum_v<Value>) {
      value = static_cast<Value>(choiceOf(field, rule));
    } else if constexpr (std::is_same_v<Value, bool>) {
      value = field.boolean();
    } else if constexpr (std::is_same_v<Value, std::string>) {
      value = field.string();
    } else if constexpr (std::is_integral_v<Value>) {
      value = static_cast<Value>(field.integer(static_cast<int64_t>(rule.least), largestWithin<Value>(rule)));
    } else if constexpr (std::is_assignable_v<Value&, double>) {
      value = field.number(rule.least, rule.most);
    } else {
      KeyReader reader(field);
      visitKeys(value, reader);
    }
  }
  template <typename Item, typename Rule = Range>
  static void read(const JsonField& field, std::vector<Item>& items, const Rule& rule = {}) {
    for (const JsonField& item : field.items()) read(item, items.emplace_back(), rule);
  }
  template <typename Item, typename Rule = Range>
  static void read(const JsonField& field, std::map<std::string, Item>& items, const Rule& rule = {}) {
    for (const auto& [key, item] : field.members()) read(item, items[key], rule);
  }

 private:
  template <typename Integer>
  static int64_t largestWithin(Range range) {
    constexpr int64_t kLargest = std::numeric_limits<std::make_signed_t<Integer>>::max();
    return range.most < static_cast<double>(kLargest) ? static_cast<int64_t>(range.most) : kLargest;
  }

  JsonField object_;
};

}  // namespace busbar::cluster
