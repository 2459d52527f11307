#include "compile/nvcc/removed_shared.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "compile/nvrtc/compiler.hpp"
#include "compile/ptx/parser.hpp"
#include "core/text.hpp"
#include "core/units.hpp"

namespace cudalab {
namespace {

using Sizes = std::map<std::string, std::int64_t>;  // in bytes, by symbol

// The symbols of the user's __shared__ variables. nvcc's front end lists those that the code uses, with templates
// instantiated and nothing optimised yet:
//
//   # 4 "tile.cu"
//   static  __shared__  __var_used__ float _ZZ4tilePfE6window[32] __attribute__((__aligned__(16)));
std::vector<std::string> declared_shared(const NvccBuild& build, const SourceUnit& unit) {
  constexpr std::array scratch_types{"struct _ZN3cub", "struct _ZN18cooperative_groups"};  // often left unused
  std::vector<std::string> symbols;
  std::map<std::string, bool> is_users;
  std::string path;
  for (const std::string& line : split(read_file(build.file(unit.stem + ".cudafe1.gpu"), gib), '\n')) {
    if (line.starts_with("# ") && line.ends_with('"')) path = split(line, '"').at(1);
    const auto has = [&](std::string_view text) { return line.find(text) != std::string::npos; };
    if (!has(" __shared__ ") || has("extern ") || has("\"") || std::ranges::any_of(scratch_types, has)) continue;
    if (!is_users.contains(path)) is_users[path] = build.names().source_at(path).has_value();
    const std::size_t end = std::min(line.find_first_of("[);"), line.find("__attribute__"));
    if (is_users[path]) symbols.push_back(words_in(line.substr(0, end)).back());
  }
  return symbols;
}

Sizes shared_sizes(std::string_view text) {
  Sizes sizes;
  const auto add = [&](const std::vector<ptx::Variable>& variables) {
    for (const ptx::Variable& variable : variables) {
      if (variable.space == ptx::Space::shared) sizes[variable.name] = variable.bytes;
    }
  };
  try {
    const ptx::Module syntax = ptx::parse(text);
    add(syntax.variables);
    for (const ptx::Function& function : syntax.functions) add(function.variables);
  } catch (const ptx::SyntaxError&) {  // NOLINT(bugprone-empty-catch): the simulator reports it, if it needs that PTX
  }
  return sizes;
}

// The optimiser splits a small array or struct into NAME_$_0, NAME_$_1 and so on, and may keep only some of them.
std::int64_t bytes_in_pieces(const Sizes& sizes, const std::string& symbol) {
  const std::string start = symbol + "_$_";
  std::int64_t bytes = 0;
  for (auto piece = sizes.lower_bound(start); piece != sizes.end() && piece->first.starts_with(start); ++piece)
    bytes += piece->second;
  return bytes;
}

// The first mangled name that starts with `scope`, such as "55_GLOBAL__N__...". A unit's all have two digits of length.
std::string private_scope_in(const std::string& text, std::string_view scope) {
  for (std::size_t at = text.find(scope, 2); at != std::string::npos; at = text.find(scope, at + 1)) {
    if (text.find_first_not_of("0123456789", at - 2) == at)
      return text.substr(at - 2, 2 + std::stoi(text.substr(at - 2, 2)));
  }
  return "";
}

// Static and anonymous symbols contain an id of their unit, which can differ from one run of nvcc to the next.
void adopt_private_symbols(std::string& ptx, const std::string& of_first_build) {
  for (const char* scope : {"_GLOBAL__N__", "_INTERNAL_"}) {
    const std::string from = private_scope_in(ptx, scope);
    const std::string to = private_scope_in(of_first_build, scope);
    if (!from.empty() && !to.empty()) replace_all(ptx, from, to);
  }
}

}  // namespace

void add_unoptimised_build(Module& module, const NvccBuild& build, const SourceUnit& unit, int architecture,
                           bool relocatable) {
  std::vector<std::string> removed = declared_shared(build, unit);
  const Sizes kept = removed.empty() ? Sizes{} : shared_sizes(module.ptx);
  std::erase_if(removed, [&](const std::string& symbol) { return kept.contains(symbol); });
  if (removed.empty()) return;

  SourceUnit again = unit;
  again.stem += "_unoptimised";
  std::vector<std::string> options{"-arch=compute_" + architecture_name(architecture).substr(3), "-G", "-ptx", "-o",
                                   again.stem + ".ptx"};
  if (relocatable) options.emplace_back("-rdc=true");
  if (build.compile(again, options).exit_code != 0) {
    module.unoptimised.removed = std::move(removed);
    return;
  }

  std::string ptx = build.ptx(again, module.files);
  adopt_private_symbols(ptx, join(removed, " ") + module.ptx);
  for (const auto& [symbol, bytes] : shared_sizes(ptx)) {
    if (bytes_in_pieces(kept, symbol) >= bytes) std::erase(removed, symbol);
  }
  if (!removed.empty()) module.unoptimised = {std::move(removed), std::move(ptx)};
}

}  // namespace cudalab
