#include <cmath>

#include "calibration/calibration.hpp"
#include "compile/nvrtc/compiler.hpp"
#include "device/interface/predicted_clock.hpp"
#include "device/model/models.hpp"
#include "experiments/banks/banks.hpp"
#include "experiments/divergence/divergence.hpp"
#include "experiments/matmul/matmul.hpp"
#include "experiments/streams/streams.hpp"
#include "experiments/vecadd/vecadd.hpp"
#include "harness/best_rows.hpp"
#include "harness/predictions.hpp"
#include "predict/code/unmodelled.hpp"
#include "predict/predicting_device.hpp"
#include "report/render/render.hpp"
#include "report/render/saved/read.hpp"
#include "support/lab/devices.hpp"

using namespace cudalab;

namespace {

std::unique_ptr<Device> predicting(std::string_view model = "h100") {
  return predict::with_predicted_clock(open_simulator(find_model(model)));
}

double ms_of(const Report& report, std::string_view variant) {
  const Result& row = test::row(report, variant);
  REQUIRE(row.predicted);
  return row.predicted->ms;
}

bool has(const std::string& text, std::string_view part) { return text.find(part) != std::string::npos; }

}  // namespace

TEST_CASE("a simulated row has a prediction that repeats, is saved whole, and never passes for a time", "[predict]") {
  const Request request{.flags = {{"n", "2^18"}, {"block", "32,256"}}, .variants = {"grid"}, .baseline = false};
  Report report = test::run(*predicting(), vecadd::experiment(), request);
  const Report again = test::run(*predicting(), vecadd::experiment(), request);
  name_best_rows(report);
  const Report saved = parse_report(render(report, Format::json), "saved");
  for (std::size_t at = 0; at < report.results.size(); ++at) {
    const Result& row = report.results[at];
    REQUIRE(row.predicted);
    CHECK(!row.time);
    CHECK(row.metrics["gb_per_s"].is_null());
    CHECK(row.predicted == again.results[at].predicted);
    CHECK(row.predicted->low_ms < row.predicted->ms);
    CHECK(row.predicted->ms < row.predicted->high_ms);
    CHECK(std::abs(row.launches.at(0).predicted->ms / row.predicted->ms - 1) < 1e-9);
    CHECK(saved.results[at].predicted->ms == row.predicted->ms);
    CHECK(saved.results[at].predicted->advice == row.predicted->advice);
  }
  CHECK(report.results[0].predicted->bottleneck == Bottleneck::launch);
  CHECK(report.results[1].metrics["best"] == Value(true));
  for (const Format format : {Format::table, Format::md, Format::html})
    CHECK(has(render(report, format), "is predicted, not measured"));
  CHECK(has(render(report, Format::csv), "predicted.ms"));
  CHECK(has(render(report, Format::table, {.explain = true}), "grid.cu:"));
}

TEST_CASE("a model with no rates has no predictions, and a note that says why", "[predict]") {
  const Report report =
      test::run(*predicting("sm_86"), vecadd::experiment(), {.variants = {"grid"}, .baseline = false});
  CHECK(!report.results.at(0).predicted);
  CHECK(has(render(report, Format::table), "not predicted, because the model"));
}

TEST_CASE("every card that can be compiled for has predictions", "[predict]") {
  for (const std::string& name : model_names()) {
    const DeviceSpec card = find_model(name);
    if (!rates_of(card) || !can_compile_for(card.architecture)) continue;
    const Report report = test::run(*predicting(name), vecadd::experiment(),
                                    {.flags = {{"n", "2^12"}}, .variants = {"grid"}, .baseline = false});
    CAPTURE(name, report.notes);
    CHECK(ms_of(report, "grid") < 0.01);
  }
}

TEST_CASE("a grid of any size has a prediction, and more blocks are not faster", "[predict]") {
  const Report report = test::run(*predicting(), vecadd::experiment(),
                                  {.flags = {{"n", "256:17920:256"}}, .variants = {"grid"}, .baseline = false});
  for (const Result& row : report.results) {
    REQUIRE(row.predicted);
    CHECK(row.predicted->ms > 0.9 * report.results.front().predicted.value().ms);
    CHECK(row.predicted->ms < 0.005);
  }
}

TEST_CASE("machine code that the model does not cover is named", "[predict]") {
  const Rates rates = rates_of(find_model("h100")).value();
  const auto why = [&](const std::string& instruction) {
    const sass::Listing listing =
        sass::read_listing(".section .text.k,\"ax\"\n/*0000*/ " + instruction + " ;\n/*0010*/ EXIT ;\n");
    return predict::why_unmodelled(listing.at("k"), "", rates);
  };
  CHECK(has(why("WARPGROUP.ARRIVE"), "wgmma"));
  CHECK(has(why("UTMALDG.2D [UR8], [UR4]"), "TMA"));
  CHECK(has(why("TEX.LL RZ, R4, R4, R6, UR4, 0x0, 2D, 0x1"), "textures"));
  CHECK(has(why("LDFUTURE R1, desc[UR4][R2.64]"), "LDFUTURE"));
  CHECK(why("FFUTURE R1, R2, c[0x0][0x210]").empty());
}

TEST_CASE("a second pass over an array finds it in L2, unless that was flushed", "[predict]") {
  const Request request{.flags = {{"n", "2^20"}}, .variants = {"vector"}, .baseline = false};
  const auto dram_bytes = [&](bool warm) {
    const Report report = test::run(*predicting(), vecadd::experiment(), request, {.warm = warm});
    return report.results.at(0).predicted.value().dram_bytes;
  };
  CHECK(dram_bytes(true) == 0);
  CHECK(dram_bytes(false) >= 8 << 20);
}

TEST_CASE("a pipeline whose kernel is sampled still passes, from pageable memory too", "[predict]") {
  const Report report =
      test::run(*predicting(), streams::experiment(),
                {.flags = {{"n", "2^20"}, {"work", "2048"}}, .variants = {"pageable", "pinned"}, .baseline = false});
  CHECK(test::row(report, "pageable").launches.at(0).sampled());
  CHECK(ms_of(report, "pageable") > 2 * ms_of(report, "pinned"));
}

TEST_CASE("predictions stand beside the times that a GPU measured", "[predict]") {
  const Request request{.flags = {{"n", "64"}}, .variants = {"naive", "tiled"}, .baseline = false};
  const Report simulated = test::run(*predicting(), matmul::experiment(), request);
  Report measured = test::run(*test::simulator(), matmul::experiment(), request);
  for (Result& row : measured.results) row.time = Timing{.median_ms = 500};
  adopt_predictions(simulated, "sim", measured);
  CHECK(measured.results.at(1).predicted == simulated.results.at(1).predicted);
  const std::string text = render(measured, Format::table, {.explain = true});
  CHECK(has(text, "Measured 500 ms; predicted ~"));
  CHECK(has(text, "outside that range"));
}

TEST_CASE("paths within a warp add up, and lanes that meet in a bank take turns", "[predict]") {
  const Report paths = test::run(*predicting(), divergence::experiment(), {.flags = {{"ways", "8"}, {"n", "2^18"}}});
  CHECK(ms_of(paths, "within") > 3 * ms_of(paths, "between"));
  const Report banks = test::run(*predicting(), banks::experiment(), {.variants = {"column", "padded"}});
  CHECK(ms_of(banks, "column") > 2 * ms_of(banks, "padded"));
  CHECK(test::row(banks, "column").predicted->bottleneck == Bottleneck::shared);
}

TEST_CASE("streams overlap on the predicted timeline, unless the legacy default stream comes between", "[predict]") {
  const Report report = test::run(*predicting(), streams::experiment(),
                                  {.flags = {{"n", "2^21"}, {"chunks", "4"}},
                                   .variants = {"pinned", "overlapped", "legacy-default"},
                                   .baseline = false});
  CHECK(ms_of(report, "overlapped") < 0.8 * ms_of(report, "pinned"));
  CHECK(ms_of(report, "legacy-default") > ms_of(report, "pinned"));
  CHECK(std::get<Timeline>(report.figures.at(1)).spans.size() == 12);
}

// This proves that the probes run and that the arithmetic on their times is right. It says nothing of any GPU.
TEST_CASE("calibrating against a model's predicted clock finds the model's rates again", "[predict]") {
  DeviceSpec card = find_model("a6000");
  Rates truth = *rates_of(card);
  truth.fp64_lanes = 8;
  truth.dram_read_gb_per_s = 100;
  truth.dram_write_gb_per_s = 80;
  truth.float_atomic_ns = 5;
  // The runs here are short, so these must be slow enough to show in them.
  truth.block_start_ns = 3;
  truth.l2_gb_per_s = 300;
  truth.upload_gb_per_s = truth.download_gb_per_s = 2;
  truth.both_ways_gb_per_s = 3;
  truth.pageable_gb_per_s = 1;
  truth.scattered_stores_per_ns = 2;
  card.sm_count = 12;
  card.l2_bytes = 1 << 20;
  card.rates = std::make_shared<const Rates>(truth);
  const std::unique_ptr<Device> device = predict::with_predicted_clock(open_simulator(card));
  const auto time = [&](const std::function<void(Stream)>& work, Clock clock, bool flush_l2) {
    return Sample{device->predicted_clock()->predict(work, clock, flush_l2).whole.value().ms};
  };
  const Rates found = calibrate(*device, {.time = time, .samples = 1, .effort = 0.01});
  CHECK(found.calibrated);
  for (const RateField& field : rate_fields()) {
    CAPTURE(field.name, found.*field.member, truth.*field.member);
    CHECK(std::abs(std::log(found.*field.member / truth.*field.member)) < 0.25);
  }
}
