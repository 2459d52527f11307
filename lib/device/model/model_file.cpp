#include "device/model/model_file.hpp"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "core/encoding.hpp"
#include "core/error.hpp"
#include "core/files.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "device/model/models.hpp"

namespace cudalab {
namespace {

using Json = nlohmann::ordered_json;

// One object of the file. It remembers which members were asked for, since any other is a slip of the pen.
class Members {
 public:
  Members(const Json& json, std::string prefix, const std::string& file)
      : json_(json), prefix_(std::move(prefix)), file_(file) {}

  [[noreturn]] void refuse(std::string_view name, const std::string& fault) const {
    throw Error(ExitCode::usage, textf("{} is not a valid model file: {}{} {}.", in_quotes(file_), prefix_,
                                       printable(name.substr(0, 60)), fault));
  }

  const Json& get(std::string_view name, bool (Json::*is_right)() const noexcept, const std::string& expected) {
    const auto found = json_.find(*asked_.emplace(name).first);
    if (found == json_.end()) refuse(name, "is missing");
    if (!((*found).*is_right)()) refuse(name, "should be " + expected);
    return *found;
  }

  double number(std::string_view name, double least, double most, bool whole = false) {
    const std::string expected = textf("a {}number from {} to {}", whole ? "whole " : "", least, most);
    const auto value = get(name, &Json::is_number, expected).get<double>();
    if (!(value >= least && value <= most) || (whole && value != std::floor(value)))
      refuse(name, "should be " + expected);
    return value;
  }
  int count(std::string_view name, double most) { return static_cast<int>(number(name, 1, most, true)); }
  std::string text(std::string_view name) {
    return printable(get(name, &Json::is_string, "text in quotes").get<std::string>());
  }

  bool says(std::string_view name, std::string_view word) {
    const auto found = json_.find(*asked_.emplace(name).first);
    return found != json_.end() && found->is_string() && lower_case(found->get<std::string>()) == word;
  }

  void refuse_others() const {
    for (const auto& member : json_.items()) {
      if (!asked_.contains(member.key())) refuse(member.key(), "is not a field that it can have");
    }
  }

 private:
  const Json& json_;
  std::string prefix_;
  const std::string& file_;
  std::set<std::string> asked_;
};

Json parse_object(std::string_view bytes, const std::string& name) {
  const auto refuse = [&](const std::string& cause) {
    return Error(ExitCode::usage, textf("{} is not a model file: {}. cudalab calibrate -o FILE.json makes one.",
                                        in_quotes(name), cause));
  };
  constexpr int deepest = 8;
  std::string last_key;
  std::set<std::pair<int, std::string>> keys;
  const auto watch = [&](int depth, Json::parse_event_t event, const Json& parsed) {
    if (depth > deepest) throw refuse("it is nested too deeply");
    if (event != Json::parse_event_t::key) return true;
    last_key = parsed.get<std::string>();
    if (keys.empty() && last_key == "schema") throw refuse("it holds results");
    if (!keys.emplace(depth, last_key).second) throw refuse(textf("it has {} twice", in_quotes(last_key)));
    return true;
  };
  Json json;
  try {
    json = Json::parse(decode_text(bytes), watch, true, true);
  } catch (const Json::exception&) {
    throw refuse(last_key.empty() ? "it holds no JSON object"
                                  : textf("its JSON is damaged at or after {}", in_quotes(last_key)));
  }
  if (!json.is_object()) throw refuse("it holds no JSON object");
  return json;
}

DeviceSpec chip_of(Members& card) {
  const std::string capability = card.text("compute_capability");
  try {
    if (capability.find_first_not_of("0123456789.") == std::string::npos) return find_model(capability);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the refusal below names the field
  }
  card.refuse("compute_capability", "should be one that cudalab knows, such as \"8.6\"");
}

// The word "published" in place of the figures stands for those of the chip's family, fitted to the card's data sheet.
Rates rates_in(Members& card, const DeviceSpec& spec, const std::string& file) {
  const bool calibrated = card.get("calibrated", &Json::is_boolean, "true or false").get<bool>();
  if (card.says("rates", "published")) {
    std::optional<Rates> published = published_rates(spec);
    if (!published) card.refuse("rates", "must be given one by one, since cudalab has none for this chip");
    if (calibrated) card.refuse("calibrated", "should be false where the rates are published ones");
    published->source = card.text("source");
    return *published;
  }
  Rates rates{.calibrated = calibrated, .source = card.text("source")};
  Members figures(card.get("rates", &Json::is_object, "an object, or \"published\""), "rates.", file);
  for (const RateField& field : rate_fields())
    rates.*field.member = figures.number(field.name, field.least, field.most);
  figures.refuse_others();
  return rates;
}

}  // namespace

std::string model_file_text(const DeviceSpec& spec, const Rates& rates) {
  Json figures = Json::object();
  for (const RateField& field : rate_fields())
    figures[std::string(field.name)] = std::stod(textf("{:.4g}", rates.*field.member));
  const Json card{{"cudalab_model", model_file_version},
                  {"name", spec.name},
                  {"calibrated", rates.calibrated},
                  {"source", rates.source},
                  {"compute_capability", spec.compute_capability()},
                  {"sm_count", spec.sm_count},
                  {"sm_clock_mhz", spec.sm_clock_mhz.value_or(rates.clock_mhz)},
                  {"l2_kib", spec.l2_bytes.value_or(0) / kib},
                  {"memory_mib", spec.memory_bytes.value_or(0) / mib},
                  {"memory_bus_bits", spec.memory_bus_bits.value_or(0)},
                  {"memory_clock_mhz", spec.memory_clock_mhz.value_or(0)},
                  {"rates", std::move(figures)}};
  return card.dump(2, ' ', true, Json::error_handler_t::replace) + '\n';
}

std::string read_model_file(const std::string& path) { return read_file(path, mib); }

DeviceSpec parse_model_file(std::string_view bytes, const std::string& name) {
  const Json json = parse_object(bytes, name);
  Members card(json, "", name);
  if (const int version = card.count("cudalab_model", 1e6); version != model_file_version) {
    card.refuse("cudalab_model",
                textf("is {}, and this cudalab reads version {}. Use a newer cudalab", version, model_file_version));
  }
  DeviceSpec spec = chip_of(card);
  spec.name = card.text("name");
  spec.sm_count = card.count("sm_count", 4096);
  spec.sm_clock_mhz = card.number("sm_clock_mhz", 100, 1e4);
  spec.l2_bytes = card.count("l2_kib", 1 << 24) * kib;
  spec.memory_bytes = card.count("memory_mib", 1 << 24) * mib;
  spec.memory_bus_bits = card.count("memory_bus_bits", 1 << 16);
  spec.memory_clock_mhz = card.number("memory_clock_mhz", 1, 1e5);
  spec.units = sm_units(spec.architecture, spec.name);
  spec.tensor_rates = tensor_rates(spec.architecture, spec.name);

  Rates rates = rates_in(card, spec, name);
  card.refuse_others();
  spec.rates = std::make_shared<const Rates>(std::move(rates));
  return spec;
}

bool names_model_file(std::string_view typed) {
  return lower_case(typed).ends_with(".json") || typed.find('/') != std::string_view::npos;
}

}  // namespace cudalab
