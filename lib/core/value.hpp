// Loosely typed values, for the parts of a report whose names differ from command to command.
#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "core/shape.hpp"

namespace cudalab {

// Null, a truth value, an integer, a real number, text or a list. Null means "nobody measured this".
class Value {
 public:
  using List = std::vector<Value>;
  using Content = std::variant<std::monostate, bool, std::int64_t, double, std::string, List>;

  Value();
  Value(bool truth);
  Value(std::int64_t integer);
  Value(double real);
  Value(std::string text);
  Value(const char* text);
  Value(List list);
  Value(const Shape& shape);  // a list of three
  Value(const std::vector<std::string>& words);
  template <std::integral Integer>
  Value(Integer integer) : Value(static_cast<std::int64_t>(integer)) {}
  template <class T>
  Value(const std::optional<T>& maybe) : Value(maybe ? Value(*maybe) : Value()) {}

  // Out of line: inlined into every table of fields, these double the time to compile it.
  Value(const Value& other);
  Value(Value&& other) noexcept;
  Value& operator=(const Value& other);
  Value& operator=(Value&& other) noexcept;
  ~Value();

  [[nodiscard]] const Content& content() const { return content_; }
  [[nodiscard]] bool is_null() const { return content_.index() == 0; }
  [[nodiscard]] std::optional<double> number() const;  // of an integer or a real

  // These four throw when the value is of another kind.
  [[nodiscard]] std::int64_t integer() const;
  [[nodiscard]] const std::string& text() const;
  [[nodiscard]] const List& list() const;
  [[nodiscard]] Shape shape() const;

  bool operator==(const Value& other) const;

 private:
  Content content_;
};

// Plain text in any locale. Null is empty, and a list's items are separated by spaces.
std::string to_string(const Value& value);

// Named values, in the order in which they were set.
class Fields {
 public:
  using Field = std::pair<std::string, Value>;

  Fields() = default;
  Fields(std::initializer_list<Field> fields);

  void set(std::string_view name, Value value);
  [[nodiscard]] bool contains(std::string_view name) const;
  [[nodiscard]] const Value& operator[](std::string_view name) const;  // null when absent

  [[nodiscard]] auto begin() const { return fields_.begin(); }
  [[nodiscard]] auto end() const { return fields_.end(); }
  [[nodiscard]] bool empty() const { return fields_.empty(); }
  [[nodiscard]] std::size_t size() const { return fields_.size(); }

  // The same names with the same values, in any order.
  bool operator==(const Fields& other) const;

 private:
  std::vector<Field> fields_;
};

// "n = 4096, tile = 16", without the null fields.
std::string to_string(const Fields& fields);

}  // namespace cudalab
