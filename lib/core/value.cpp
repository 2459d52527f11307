#include "core/value.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace cudalab {

Value::Value() = default;
Value::Value(bool truth) : content_(truth) {}
Value::Value(std::int64_t integer) : content_(integer) {}
Value::Value(double real) : content_(real) {}
Value::Value(std::string text) : content_(std::move(text)) {}
Value::Value(const char* text) : content_(std::string(text)) {}
Value::Value(List list) : content_(std::move(list)) {}
Value::Value(const Shape& shape) : content_(List{shape.x, shape.y, shape.z}) {}
Value::Value(const std::vector<std::string>& words) : content_(List(words.begin(), words.end())) {}

Value::Value(const Value& other) = default;
Value::Value(Value&& other) noexcept = default;
Value& Value::operator=(const Value& other) = default;
Value& Value::operator=(Value&& other) noexcept = default;
Value::~Value() = default;

std::optional<double> Value::number() const {
  if (const auto* whole = std::get_if<std::int64_t>(&content_)) return static_cast<double>(*whole);
  if (const auto* real = std::get_if<double>(&content_)) return *real;
  return std::nullopt;
}

std::int64_t Value::integer() const { return std::get<std::int64_t>(content_); }
const std::string& Value::text() const { return std::get<std::string>(content_); }
const Value::List& Value::list() const { return std::get<List>(content_); }
Shape Value::shape() const { return {list().at(0).integer(), list().at(1).integer(), list().at(2).integer()}; }

bool Value::operator==(const Value& other) const { return content_ == other.content_; }

std::string to_string(const Value& value) {
  const auto write = []<class T>(const T& content) -> std::string {
    if constexpr (std::is_same_v<T, std::monostate>) {
      return "";
    } else if constexpr (std::is_same_v<T, Value::List>) {
      std::vector<std::string> items;
      items.reserve(content.size());
      for (const Value& item : content) items.push_back(to_string(item));
      return join(items, " ");
    } else {
      return textf("{}", content);
    }
  };
  return std::visit(write, value.content());
}

Fields::Fields(std::initializer_list<Field> fields) : fields_(fields) {}

void Fields::set(std::string_view name, Value value) {
  const auto found = std::ranges::find(fields_, name, &Field::first);
  if (found != fields_.end()) {
    found->second = std::move(value);
  } else {
    fields_.emplace_back(name, std::move(value));
  }
}

bool Fields::contains(std::string_view name) const {
  return std::ranges::find(fields_, name, &Field::first) != fields_.end();
}

const Value& Fields::operator[](std::string_view name) const {
  static const Value null;
  const auto found = std::ranges::find(fields_, name, &Field::first);
  return found != fields_.end() ? found->second : null;
}

bool Fields::operator==(const Fields& other) const {
  return size() == other.size() && std::ranges::all_of(fields_, [&](const Field& field) {
           return other.contains(field.first) && other[field.first] == field.second;
         });
}

std::string to_string(const Fields& fields) {
  std::vector<std::string> parts;
  for (const auto& [name, value] : fields) {
    if (!value.is_null()) parts.push_back(name + " = " + to_string(value));
  }
  return join(parts, ", ");
}

}  // namespace cudalab
