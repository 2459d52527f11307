#include "device/model/models.hpp"
#include "experiments/banks/banks.hpp"
#include "experiments/coalesce/coalesce.hpp"
#include "experiments/divergence/divergence.hpp"
#include "experiments/latency/latency.hpp"
#include "experiments/matmul/matmul.hpp"
#include "experiments/occupancy/occupancy.hpp"
#include "experiments/reduce/reduce.hpp"
#include "experiments/schedule/schedule.hpp"
#include "experiments/stencil/stencil.hpp"
#include "experiments/throughput/throughput.hpp"
#include "experiments/transpose/transpose.hpp"
#include "experiments/warps/warps.hpp"
#include "harness/rows.hpp"
#include "support/catch.hpp"
#include "support/lab/devices.hpp"

using namespace cudalab;

using test::row;

namespace {

Report simulate(const Experiment& experiment, const Request& request) {
  Report report = test::run(*test::simulator(), experiment, request);
  test::check_all_passed(report);
  return report;
}

Tally tally(const Report& report, const char* variant) { return tally_of(row(report, variant)).value(); }

}  // namespace

TEST_CASE("each matmul step removes the cost that it names", "[lessons]") {
  const Report report = simulate(matmul::experiment(), {{{"n", "128"}, {"k", "32"}, {"method", "tiles"}}});
  CHECK(tally(report, "naive").global_load_sectors > 6 * tally(report, "coalesced").global_load_sectors);
  CHECK(tally(report, "coalesced").global_load_requests == 32 * tally(report, "tiled").global_load_requests);
  CHECK(tally(report, "coarsened").shared_load_wavefronts < tally(report, "tiled").shared_load_wavefronts / 2);
  CHECK(tally(report, "registers").shared_load_wavefronts < tally(report, "coarsened").shared_load_wavefronts);
  CHECK(tally(report, "registers").bank_conflicts > 0);
  CHECK(tally(report, "warps").bank_conflicts == 0);
  CHECK(tally(report, "tuned").bank_conflicts == 0);
  CHECK(tally(simulate(matmul::experiment(), {{{"n", "64"}, {"type", "f16"}}, {"mma"}}), "mma").bank_conflicts == 0);
}

TEST_CASE("each reduction tree trades the cost that it names", "[lessons]") {
  const Report report = simulate(reduce::experiment(), {{{"n", "4096"}}});
  CHECK(tally(report, "divergent").divergent_branches > 5 * tally(report, "strided").divergent_branches);
  CHECK(tally(report, "strided").bank_conflicts > 0);
  CHECK(tally(report, "sequential").bank_conflicts == 0);
  CHECK(tally(report, "shuffle").shared_load_wavefronts < tally(report, "sequential").shared_load_wavefronts / 10);
  CHECK(row(report, "tuned").launches.size() == 1);
}

TEST_CASE("staging a stencil saves global loads", "[lessons]") {
  const Report report = simulate(stencil::experiment(), {{{"n", "2048"}, {"radius", "16"}}});
  CHECK(tally(report, "naive").global_load_requests > 25 * tally(report, "shared").global_load_requests);
}

TEST_CASE("a transpose trades scattered stores for conflicts, and padding ends those", "[lessons]") {
  const Report report = simulate(transpose::experiment(), {{{"n", "64"}}});
  CHECK(tally(report, "naive").global_store_sectors == 32 * tally(report, "naive").global_store_requests);
  CHECK(tally(report, "tiled").global_store_sectors == 4 * tally(report, "tiled").global_store_requests);
  CHECK(tally(report, "tiled").bank_conflicts == 31 * 64 * 64 / 32);
  CHECK(tally(report, "padded").bank_conflicts == 0);
}

TEST_CASE("sectors per request follow the stride, the offset and the layout", "[lessons]") {
  const Report report = simulate(coalesce::experiment(), {{{"n", "2^15"}, {"stride", "1,2,8,32"}, {"offset", "0,1"}}});
  for (const Result& each : report.results) {
    CAPTURE(each.variant, to_string(each.params));
    CHECK(metric_of(each, "sectors_per_request") ==
          Approx(metric_of(each, "predicted_sectors_per_request")).epsilon(0.02));
  }
  CHECK(metric_of(report.results.at(1), "sectors_per_request") == Approx(5).epsilon(0.02));
  CHECK(metric_of(row(report, "aos"), "sectors_per_request") == 16);
  CHECK(metric_of(row(report, "soa"), "sectors_per_request") == 4);
}

TEST_CASE("the conflict degree is the stride's common factor with 32", "[lessons]") {
  const Report report = simulate(banks::experiment(), {{{"stride", "2,3,32"}}});
  std::vector<double> wavefronts(report.results.size());
  std::ranges::transform(report.results, wavefronts.begin(),
                         [](const Result& each) { return metric_of(each, "wavefronts_per_load"); });
  CHECK(wavefronts == std::vector<double>{2, 1, 32, 1, 32, 1, 1});
}

TEST_CASE("paths cost only when they split a warp", "[lessons]") {
  const Report report = simulate(divergence::experiment(), {{{"ways", "8"}, {"n", "256"}}});
  const auto cost = [&](const char* variant) { return static_cast<double>(tally(report, variant).warp_instructions); };
  CHECK(cost("within") / cost("uniform") == Approx(8).epsilon(0.1));
  CHECK(cost("between") / cost("uniform") == Approx(1).epsilon(0.05));
  CHECK(tally(report, "between").divergent_branches == 0);
}

TEST_CASE("warps counts idle threads and the warps that straddle the edge", "[lessons]") {
  const Fields line = warps::calculate({find_model("h100")}, {{"n", "1000"}, {"block", "256"}}).results.at(0).metrics;
  CHECK(std::vector{line["blocks"], line["warps"], line["idle_threads"], line["divergent_warps"]} ==
        std::vector<Value>{4, 32, 24, 1});
  const Fields image =
      warps::calculate({find_model("h100")}, {{"n", "76x62"}, {"block", "16x16"}}).results.at(0).metrics;
  CHECK(std::vector{image["blocks"], image["idle_threads"], image["divergent_warps"]} ==
        std::vector<Value>{20, 408, 31});
  CHECK_THROWS_WITH(warps::calculate({find_model("h100")}, {{"block", "16x16x16"}}), ContainsSubstring("1024"));
}

TEST_CASE("occupancy gives the smallest change that gains a block", "[lessons]") {
  const Fields metrics =
      occupancy::calculate({find_model("a100")}, {{"block", "256"}, {"regs", "34"}}).results.at(0).metrics;
  CHECK(metrics["fraction"] == Value(0.75));
  CHECK(metrics["gain_with_regs"] == Value(32));
}

TEST_ON_GPU("the blocks seen on an SM are those that the calculator predicts", "[lessons][large]") {
  const Report report = test::run(device, schedule::experiment(), {{{"block", "128,1024"}, {"smem", "0,32K"}}});
  test::check_all_passed(report, {"green contexts"});
  for (const Result* each : rows_with(report, "resident_blocks"))
    CHECK(each->metrics["resident_blocks"] == each->metrics["predicted_resident_blocks"]);
}

TEST_ON_GPU("the latency and throughput kernels compute what they should", "[lessons][large]") {
  test::check_all_passed(test::run(device, latency::experiment(), {{{"n", "2^20"}, {"warps", "8"}}}));
  test::check_all_passed(test::run(device, throughput::experiment(), {{{"rounds", "1"}}}));
}
