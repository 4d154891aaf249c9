#include <algorithm>
#include <stdexcept>

#include "util/json.h"
#include "util/numbers.h"
#include "util/text.h"

namespace busbar {
namespace {

class Parser {
 public:
  explicit Parser(std::string_view text) : text_(text) {}

  Json document() {
    Json json = value(0);
    skipSpace();
    if (at_ < text_.size()) fail("there is more after the end");
    return json;
  }

 private:
  [[noreturn]] void fail(const std::string& problem) const {
    const auto line = 1 + std::count(text_.begin(), text_.begin() + at_, '\n');
    throw std::runtime_error("not valid JSON at line " + groupDigits(line) + ": " + problem);
  }

  void skipSpace() { at_ = std::min(text_.find_first_not_of(" \t\r\n", at_), text_.size()); }

  bool accept(std::string_view word) {
    skipSpace();
    if (!startsWith(text_.substr(at_), word)) return false;
    at_ += word.size();
    return true;
  }

  void expect(std::string_view word) {
    if (!accept(word)) fail("expected " + quote(word));
  }

  char next() {
    if (at_ == text_.size()) fail("it ends inside a string");
    return text_[at_++];
  }

  uint32_t codeUnit() {
    const auto unit = parseDigits(text_.substr(at_, 4), 16);
    if (!unit || text_.size() - at_ < 4) fail("a bad \\u escape");
    at_ += 4;
    return static_cast<uint32_t>(*unit);
  }

  std::string escapedCharacter() {
    uint32_t code = codeUnit();
    if (code >= 0xd800 && code < 0xdc00 && startsWith(text_.substr(at_), "\\u")) {
      at_ += 2;
      const uint32_t low = codeUnit();
      if (low < 0xdc00 || low >= 0xe000) fail("a bad \\u escape");
      code = 0x10000 + ((code & 0x3ff) << 10) + (low & 0x3ff);
    }
    if (code < 0x80) return {static_cast<char>(code)};
    const int following = code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    std::string bytes{static_cast<char>((0xff80 >> following) | (code >> (6 * following)))};
    for (int i = following - 1; i >= 0; --i) bytes += static_cast<char>(0x80 | ((code >> (6 * i)) & 0x3f));
    return bytes;
  }

  std::string string() {
    expect("\"");
    std::string text;
    for (char c = next(); c != '"'; c = next()) {
      if (c != '\\') {
        text += c;
        continue;
      }
      const char code = next();
      const size_t known = std::string_view("\"\\/bfnrt").find(code);
      if (known == std::string_view::npos && code != 'u') fail("a bad escape");
      text += code == 'u' ? escapedCharacter() : std::string(1, "\"\\/\b\f\n\r\t"[known]);
    }
    return text;
  }

  Json container(bool isObject, int depth) {
    constexpr int kDeepest = 64;
    if (depth > kDeepest) fail("it is nested too deeply");
    Json json = isObject ? Json::object() : Json::array(std::vector<Json>{});
    const std::string_view close = isObject ? "}" : "]";
    if (accept(close)) return json;
    do {
      std::string key = isObject ? string() : "";
      if (isObject) expect(":");
      json.add(std::move(key), value(depth + 1));
    } while (accept(","));
    expect(close);
    return json;
  }

  Json value(int depth) {
    if (accept("{")) return container(true, depth);
    if (accept("[")) return container(false, depth);
    if (accept("null")) return {};
    if (accept("true")) return true;
    if (accept("false")) return false;
    if (startsWith(text_.substr(at_), "\"")) return string();
    const std::string_view digits = text_.substr(at_, text_.find_first_not_of("0123456789.eE+-", at_) - at_);
    const std::string_view magnitude = digits.substr(startsWith(digits, "-") ? 1 : 0);
    if (!parseAmount(magnitude) || magnitude.find_first_of("+.") == 0) fail("expected a value");
    at_ += digits.size();
    return Json::number(std::string(digits));
  }

  std::string_view text_;
  size_t at_ = 0;
};

}  // namespace

Json Json::parse(std::string_view text) { return Parser(text).document(); }

}  // namespace busbar
