#include <algorithm>

#include "core/text.hpp"
#include "support/catch.hpp"
#include "support/lab/program.hpp"

using namespace cudalab;

TEST_CASE("bad input gets one line on stderr and exit code 2", "[usage]") {
  const auto [line, words] = GENERATE(table<std::string, std::string>({
      {"vecadd --n 0", "The least is 1"},
      {"vecadd --n -5", "too small"},
      {"vecadd --n 99999999999999999999", "too large"},
      {"vecadd --n 12x", "not a whole number"},
      {"vecadd --n 1,000,000", "comma"},
      {"vecadd --n 1:1e6", "100,000"},
      {"vecadd --n 1:1000 --block 1:1000", "100,000"},
      {"vecadd --n", "needs a value"},
      {"vecadd --n 1 --n 2", "more than once"},
      {"vecadd --variant fastest", "grid-stride"},
      {"vecadd --variant grid --block 2048", "allows 1024"},
      {"vecadd --blok 32", "Did you mean --block?"},
      {"vecadd 100", "only options"},
      {"vecadd --format xml", "json"},
      {"vecadd --init zeros", "ones"},
      {"vecadd --max-time nan", "above zero"},
      {"vecadd --show machine", "sass"},
      {"vecadd --model gtx9999", "rtx4090"},
      {"vecadd --model a100 --device 0", "--model"},
      {"vecadd --device gpu", "sim"},
      {"vecadd -o results.xlsx", ".json"},
      {"vecadd -o /proc/results.json", "cannot write"},
      {"vecadd --show source -o kernel.txt", "plain text"},
      {"vecadd --list --format json", "plain text"},
      {"streams --trace same.json -o ./same.json", "would replace"},
      {"compare a.json b.json -o a.json", "would replace"},
      {"peer --bytes 1:30000", "100,000"},
      {"vecad", "Did you mean vecadd?"},
  }));
  const ProcessOutput run = test::cudalab(split(line, ' '));
  CAPTURE(line);
  CHECK(run.exit_code == 2);
  CHECK(run.out.empty());
  CHECK(std::ranges::count(run.err, '\n') == 1);
  CHECK_THAT(run.err, ContainsSubstring(words));
}
