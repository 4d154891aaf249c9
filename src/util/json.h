// A JSON value whose objects keep their order.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace busbar {

class Json {
 public:
  enum class Type { Null, Boolean, Number, String, Array, Object };
  using Members = std::vector<std::pair<std::string, Json>>;

  Json() = default;
  Json(bool value) : type_(Type::Boolean), text_(value ? "true" : "false") {}
  Json(double value);  // null if not finite
  Json(const char* text) : Json(std::string(text)) {}
  Json(std::string text) : type_(Type::String), text_(std::move(text)) {}
  template <typename Integer, typename = std::enable_if_t<std::is_integral_v<Integer>>>
  Json(Integer value) : type_(Type::Number), text_(std::to_string(value)) {}
  template <typename T>
  Json(const std::optional<T>& maybe) : Json(maybe ? Json(*maybe) : Json()) {}

  static Json object(Members members = {});
  static Json number(std::string digits);

  template <typename Range, typename Convert>
  static Json array(const Range& items, const Convert& convert) {
    Json list;
    list.type_ = Type::Array;
    for (const auto& item : items) list.members_.emplace_back("", convert(item));
    return list;
  }
  template <typename Range>
  static Json array(const Range& items) {
    return array(items, [](const auto& item) { return Json(item); });
  }

  // Throws std::runtime_error, naming the line.
  static Json parse(std::string_view text);

  void add(std::string key, Json value) { members_.emplace_back(std::move(key), std::move(value)); }
  std::string dump() const;

  Type type() const { return type_; }
  // An array's members have empty keys.
  const Members& members() const { return members_; }
  // Null if there is no such key.
  const Json& operator[](std::string_view key) const;
  std::optional<double> asNumber() const;
  std::string asString() const { return type_ == Type::String ? text_ : ""; }

 private:
  void write(std::string& out, size_t depth) const;

  Type type_ = Type::Null;
  std::string text_ = "null";
  Members members_;
};

}  // namespace busbar
