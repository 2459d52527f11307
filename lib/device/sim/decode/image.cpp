#include "device/sim/decode/image.hpp"

#include <algorithm>
#include <cstring>

#include "compile/ptx/parser.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "device/sim/decode/decoder.hpp"

namespace cudalab::sim {

Image::Image(const Module& module, Memory& memory) : Image(module, module.ptx, memory, nullptr) {
  const UnoptimisedBuild& other = module.unoptimised;
  if (other.removed.empty()) return;
  try {
    if (other.ptx.empty()) throw Skip("the file does not compile with -G.");
    unoptimised_.reset(new Image(module, other.ptx, memory, this));
    unoptimised_->removed_ = {other.removed.begin(), other.removed.end()};
  } catch (const Skip& skip) {
    why_no_unoptimised_ = skip.what();
  }
}

Image::Image(const Module& module, const std::string& ptx, Memory& memory, Image* real)
    : memory_(&memory), source_(module.source), real_(real) {
  try {
    syntax_ = ptx::parse(ptx);
  } catch (const ptx::SyntaxError& error) {
    throw Skip(textf("the simulator cannot read {}: {}.", module.source, error.what()), ExitCode::unavailable);
  }
  for (const ptx::Variable& variable : syntax_.variables) variables_[variable.name] = &variable;
  for (const ptx::Function& function : syntax_.functions) functions_[function.name] = &function;

  // NVRTC puts the working folder in front of each name.
  for (const auto& [number, path] : syntax_.files) {
    for (const auto& [name, text] : module.files) {
      if (path != name && !path.ends_with("/" + name)) continue;
      if (name.size() > own_files_[number].size()) own_files_[number] = name;
    }
    const bool in_cub = path.find("/cub/") != path.npos || path.find("/thrust/") != path.npos;
    if (in_cub && !own_files_.contains(number)) cub_files_.insert(number);
  }
}

Image::~Image() {
  for (const auto& [name, address] : addresses_) memory_->release(address);
}

const ptx::Variable* Image::find_variable(const std::string& name) const {
  const auto found = variables_.find(name);
  return found != variables_.end() ? found->second : nullptr;
}

const ptx::Function* Image::find_function(const std::string& name) const {
  const auto found = functions_.find(name);
  return found != functions_.end() ? found->second : nullptr;
}

// The compiler numbers its own constants, such as strings, afresh in each build.
bool Image::has_the_same(const ptx::Variable& variable) const {
  const ptx::Variable* own = find_variable(variable.name);
  return own != nullptr && own->bytes == variable.bytes && own->initial == variable.initial;
}

std::optional<Address> Image::address_of(const std::string& name) {
  if (const ptx::Function* function = find_function(name)) {
    if (real_ != nullptr && real_->find_function(name) != nullptr) return real_->address_of(name);
    const std::size_t first = real_ != nullptr ? real_->syntax_.functions.size() : 0;
    return function_window + 16 * (first + static_cast<Address>(function - syntax_.functions.data()));
  }
  if (const auto found = addresses_.find(name); found != addresses_.end()) return found->second;
  const ptx::Variable* variable = find_variable(name);
  if (variable == nullptr || variable->is_extern || variable->space == Space::shared) return std::nullopt;
  if (real_ != nullptr && real_->has_the_same(*variable)) return real_->address_of(name);

  Region& region = memory_->allocate(variable->bytes, variable->is_managed ? MemoryKind::managed : MemoryKind::device);
  addresses_[name] = region.address;
  region.is_constant = variable->space == Space::constant;
  region.mark_written({region.skew, region.bytes}, true);
  std::ranges::copy(variable->initial, region.data);
  for (const ptx::Relocation& relocation : variable->relocations) {
    const Address value = (address_of(relocation.name).value_or(0) + relocation.addend) >> relocation.shift;
    std::memcpy(region.data + relocation.offset, &value, static_cast<std::size_t>(relocation.bytes));
  }
  return region.address;
}

Site Image::site_of(const ptx::Function& function, const ptx::Statement& statement) const {
  Site outermost{source_, 0};
  for (auto at = statement.location; at; at = function.locations[*at].inlined_at) {
    const ptx::Location& location = function.locations[*at];
    if (const auto own = own_files_.find(location.file); own != own_files_.end() && location.line != 0) {
      return {own->second, location.line};
    }
    if (const auto file = syntax_.files.find(location.file); file != syntax_.files.end()) {
      outermost = {file->second.substr(file->second.rfind('/') + 1), location.line};
    }
  }
  return outermost;
}

Author Image::author_of(const ptx::Function& function, const ptx::Statement& statement) const {
  bool in_cub = false;
  bool in_own_file = false;
  for (auto at = statement.location; at; at = function.locations[*at].inlined_at) {
    in_own_file = in_own_file || own_files_.contains(function.locations[*at].file);
    in_cub = in_cub || cub_files_.contains(function.locations[*at].file);
  }
  if (!in_cub) return Author::user;
  return in_own_file ? Author::cub_called_by_user : Author::cub;
}

const DecodedKernel& Image::kernel(const std::string& kernel) {
  if (const auto found = kernels_.find(kernel); found != kernels_.end()) return found->second;
  const ptx::Function* function = find_function(kernel);
  if (function == nullptr || !function->is_defined) {
    throw Skip(textf("{} has no kernel named {}.", source_, in_quotes(kernel)));
  }
  DecodedKernel decoded = decode(*this, *function);
  decoded.why_no_unoptimised = why_no_unoptimised_;
  if (unoptimised_) find_unoptimised(decoded, kernel);
  return kernels_[kernel] = std::move(decoded);
}

void Image::find_unoptimised(DecodedKernel& kernel, const std::string& name) {
  try {
    const DecodedKernel& other = unoptimised_->kernel(name);
    if (!other.removed_shared.empty()) kernel.unoptimised = &other;
  } catch (const Skip& skip) {
    kernel.why_no_unoptimised = skip.what();
  }
}

}  // namespace cudalab::sim
