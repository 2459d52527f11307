#include "compile/nvcc/nvcc_cache.hpp"

#include <unistd.h>

#include <array>
#include <filesystem>

#include "core/error.hpp"
#include "core/files.hpp"
#include "core/text.hpp"
#include "core/units.hpp"

namespace cudalab {
namespace {

namespace fs = std::filesystem;

constexpr std::array extensions{".o", ".ptx", ".cubin", ".cudafe1.gpu"};

void add_compilers(const std::string& nvcc, CacheKey& key) {
  // -march=native means another thing on each host that shares the cache.
  const bool for_this_host = join(key, " ").find("=native") != std::string::npos;
  key.push_back(for_this_host ? read_file("/proc/sys/kernel/hostname", kib) : "");
  key.push_back(identity_of_file(nvcc));
  for (const char* program : {"gcc", "g++"}) {
    key.push_back(identity_of_file(fs::path(nvcc).replace_filename(program)));
    key.push_back(identity_of_file(find_on_path(program).value_or("")));
  }
  for (const char* variable : {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "NVCC_CCBIN", "CPATH", "C_INCLUDE_PATH",
                               "CPLUS_INCLUDE_PATH", "GCC_EXEC_PREFIX", "COMPILER_PATH"}) {
    key.push_back(environment(variable).value_or(""));
  }
}

// The files that a make rule's target depends on. A name that is misread here cannot be opened, so nothing is kept.
std::vector<std::string> prerequisites(std::string rule) {
  rule.erase(0, rule.find(':') + 1);
  replace_all(rule, "\\\n", " ");
  replace_all(rule, "\n", " ");
  replace_all(rule, "\\ ", "\n");
  std::vector<std::string> files = split(rule, ' ');
  std::erase(files, "");
  for (std::string& file : files) replace_all(file, "\n", " ");
  return files;
}

// A failure may be the machine's, such as a full disk. These are the file's own, and come before a second way to build.
bool fails_every_time(const ProcessOutput& output) {
  return output.err.find("Unresolved extern") != std::string::npos ||
         output.err.find("requires separate compilation") != std::string::npos;
}

}  // namespace

ProcessOutput compile_or_restore(const std::string& nvcc, CacheKey key, const SearchPath& search,
                                 const std::string& stem, const std::function<ProcessOutput()>& compile) {
  const std::string start = textf("{}/{}", search.folder, stem);
  std::optional<ProcessOutput> output;
  const auto make = [&] {
    for (const char* extension : extensions) unlink((start + extension).c_str());
    output = compile();
    const bool listed = access((start + ".d").c_str(), R_OK) == 0;
    if (!listed || (output->exit_code != 0 && !fails_every_time(*output))) return Made{.repeatable = false};
    Made made{{{"out", output->out}, {"err", output->err}, {"exit", std::to_string(output->exit_code)}},
              prerequisites(read_file(start + ".d", gib))};
    for (const char* extension : extensions) {
      if (access((start + extension).c_str(), R_OK) == 0)
        made.products[extension] = read_file(start + extension, 4 * gib);
    }
    return made;
  };

  add_compilers(nvcc, key);
  key.insert(key.end(), extensions.begin(), extensions.end());
  Products products = cached(key, make, search);
  if (output) return *output;
  for (const char* extension : extensions) {
    if (products.contains(extension)) write_file(start + extension, products[extension]);
  }
  return {std::stoi(products["exit"]), products["out"], products["err"]};
}

}  // namespace cudalab
