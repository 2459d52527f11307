#include "device/model/model_file.hpp"

#include "core/error.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "device/model/models.hpp"
#include "support/catch.hpp"
#include "support/lab/paths.hpp"

using namespace cudalab;

namespace {

std::string file_of(std::string_view card) {
  const DeviceSpec spec = find_model(card);
  return model_file_text(spec, *rates_of(spec));
}

std::string refusal_of(const std::string& text) {
  try {
    parse_model_file(text, "card.json");
  } catch (const Error& error) {
    CHECK(error.code() == ExitCode::usage);
    return error.what();
  }
  return "accepted";
}

}  // namespace

TEST_CASE("every card with rates comes back from its model file, however an editor saves it", "[predict]") {
  for (const std::string& name : model_names()) {
    if (!rates_of(find_model(name))) continue;
    const std::string text = file_of(name);
    std::string from_notepad = "\xEF\xBB\xBF// my card\n" + text;
    replace_all(from_notepad, "\n", "\r\n");
    const DeviceSpec spec = parse_model_file(from_notepad, "card.json");
    CHECK(model_file_text(spec, *rates_of(spec)) == text);
    CHECK(describe(spec) == describe(find_model(name)));
    CHECK(rates_of(spec)->calibrated == (name == "h100" || name == "h200"));
  }
  CHECK(!rates_of(find_model("sm_86")));
}

TEST_CASE("a model file of version 1 still opens", "[predict]") {
  const DeviceSpec spec = parse_model_file(read_model_file(test::source_path("tests/data/model-1/a100.json")), "a100");
  CHECK(spec.sm_count == 108);
  CHECK(spec.l2_bytes == 40 * mib);
  CHECK(rates_of(spec)->dram_read_gb_per_s == 1917);
  CHECK(rates_of(spec)->copy_us == 2);
}

TEST_CASE("a damaged model file is refused with the name of the field", "[predict]") {
  const std::vector<std::array<std::string, 3>> damages{
      {"\"sm_count\": 108", "\"sm_count\": 0", "sm_count should be a whole number"},
      {"\"sm_count\": 108", "\"sm_count\": 1.5", "sm_count should be a whole number"},
      {"\"sm_count\": 108", R"("sm_count": 108, "sm_count": 2)", "'sm_count' twice"},
      {"\"sm_count\": 108,", "\"sm_count\": 108", "damaged at or after 'sm_count'"},
      {"\"l2_cycles\": 206.0", R"("l2_cycles": "fast")", "rates.l2_cycles should be a number"},
      {"\"l2_cycles\": 206.0", "\"l2_cycles\": -1", "rates.l2_cycles should be a number"},
      {"\"l2_cycles\": 206.0,", "", "rates.l2_cycles is missing"},
      {"\"l2_cycles\": 206.0", R"("l2_cycles": 206, "l3_cycles": 1)", "rates.l3_cycles is not a field"},
      {"\"8.0\"", "\"8.5\"", "compute_capability should be"},
      {"\"calibrated\": false", "\"calibrated\": 0", "calibrated should be true or false"},
      {"\"cudalab_model\": 1", "\"cudalab_model\": 2", "Use a newer cudalab"},
  };
  for (const auto& [whole, damaged, message] : damages) {
    std::string text = file_of("a100");
    replace_all(text, whole, damaged);
    CAPTURE(damaged, refusal_of(text));
    CHECK(refusal_of(text).find(message) != std::string::npos);
  }
  for (const std::string& text :
       {std::string(), std::string("[1]"), std::string(9999, '['), std::string("{\"schema\": 1}")}) {
    CHECK(refusal_of(text).find("is not a model file") != std::string::npos);
  }
}

TEST_CASE("a model file may give only a data sheet, and is then not calibrated", "[predict]") {
  std::string text = file_of("rtx3090");
  text = text.substr(0, text.find("\"rates\"")) + R"("rates": "published"})";
  replace_all(text, "\"memory_bus_bits\": 384", "\"memory_bus_bits\": 192");
  const Rates rates = rates_of(parse_model_file(text, "card.json")).value();
  CHECK(!rates.calibrated);
  CHECK(rates.dram_read_gb_per_s == rates_of(find_model("rtx3090")).value().dram_read_gb_per_s / 2);
  replace_all(text, "\"calibrated\": false", "\"calibrated\": true");
  CHECK(refusal_of(text).find("calibrated should be false") != std::string::npos);
}

TEST_CASE("a prediction is written with two digits and a tilde", "[predict]") {
  CHECK(predicted_time_text(16.1) == "~16 ms");
  CHECK(predicted_time_text(0.003) == "~3.0 us");
  CHECK(predicted_time_text(0.9996) == "~1.0 ms");
  CHECK(predicted_time_text(0.234) == "~230 us");
  CHECK(predicted_time_text(1234) == "~1.2 s");
  CHECK(predicted_text(8234) == "~8,200");
}
