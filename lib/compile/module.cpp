#include "compile/module.hpp"

#include <algorithm>
#include <cctype>
#include <cstdlib>

#include "core/error.hpp"
#include "core/text.hpp"

namespace cudalab {
namespace {

constexpr auto nowhere = std::string_view::npos;

std::int64_t leading_number(std::string_view text) {
  return std::strtoll(std::string(text.substr(0, 24)).c_str(), nullptr, 10);
}

// The number in "32 registers", or 0 when `words` are not there.
std::int64_t number_before(std::string_view text, std::string_view words) {
  const std::size_t end = text.find(words);
  if (end == nowhere) return 0;
  return leading_number(text.substr(text.find_last_not_of("0123456789", end - 1) + 1));
}

// ".param .u32 name" is 4 bytes, and ".param .align 8 .b8 name[24]" is 24.
std::int64_t parameter_size(std::string_view declaration) {
  std::int64_t bits = 0;
  for (const std::string& word : split(trim(declaration), ' ')) {
    const bool is_type = word.size() > 2 && word[0] == '.' && std::isdigit(static_cast<unsigned char>(word[2])) != 0;
    if (is_type) bits = leading_number(word.substr(2));
  }
  const std::size_t bracket = declaration.find('[');
  return bits / 8 * (bracket == nowhere ? 1 : leading_number(declaration.substr(bracket + 1)));
}

// `head` runs from the kernel's name to the brace that opens its body.
KernelInfo read_head(std::string_view head) {
  const std::size_t open = head.find('(');
  const std::size_t close = head.find(')');
  KernelInfo kernel{.name = std::string(trim(head.substr(0, open)))};
  for (const std::string& declaration : split(head.substr(open + 1, close - open - 1), ',')) {
    if (!trim(declaration).empty()) kernel.parameter_bytes.push_back(parameter_size(declaration));
  }

  constexpr std::string_view bounds = ".maxntid";
  if (const std::size_t at = head.find(bounds); at != nowhere) {
    const std::string_view sides = head.substr(at + bounds.size(), head.find('\n', at) - at - bounds.size());
    kernel.max_threads = 1;
    for (const std::string& side : split(sides, ',')) kernel.max_threads *= leading_number(side);
  }
  return kernel;
}

void read_resources(KernelInfo& kernel, std::string_view log) {
  const std::size_t start = log.find(textf("Compiling entry function '{}'", kernel.name));
  const std::size_t used = log.find(": Used ", start);
  if (used == nowhere) {
    throw Error(ExitCode::unavailable, textf("the assembler did not report the resources of {}.", kernel.name));
  }
  const std::string_view entry = log.substr(start, log.find('\n', used) - start);
  kernel.registers = static_cast<int>(number_before(entry, " registers"));
  kernel.barriers = static_cast<int>(number_before(entry, " barriers"));
  kernel.static_shared_bytes = number_before(entry, " bytes smem");
  kernel.spill_bytes = number_before(entry, " bytes spill stores");
}

}  // namespace

Kernel::Kernel(std::shared_ptr<const Module> module, std::string_view name) : module_(std::move(module)) {
  const auto found = std::ranges::find(module_->kernels, name, &KernelInfo::name);
  if (found == module_->kernels.end()) {
    throw Error(ExitCode::usage, textf("{} has no kernel named {}.", module_->source, in_quotes(name)));
  }
  info_ = &*found;
}

std::vector<KernelInfo> read_kernels(std::string_view ptx, std::string_view ptxas_log) {
  constexpr std::string_view entry = ".entry ";
  std::vector<KernelInfo> kernels;
  for (std::size_t at = ptx.find(entry); at != nowhere; at = ptx.find(entry, at + 1)) {
    const std::size_t line = ptx.rfind('\n', at) + 1;
    const std::string_view linkage = trim(ptx.substr(line, at - line));
    const std::size_t end = ptx.find_first_of("{;", at);
    const bool is_definition = end != nowhere && ptx[end] == '{';
    if (!is_definition || !(linkage.empty() || linkage == ".visible" || linkage == ".weak")) continue;
    kernels.push_back(read_head(ptx.substr(at + entry.size(), end - at - entry.size())));
    read_resources(kernels.back(), ptxas_log);
  }
  return kernels;
}

}  // namespace cudalab
