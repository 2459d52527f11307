// The parsers as a fuzzer sees them. Whatever the input, they may only return or refuse it with an Error.
#pragma once

#include <string>
#include <string_view>

namespace cudalab::test {

// `target` is numbers, expression, ptx or saved. Returns whether the input was accepted.
bool feed(const std::string& target, std::string_view input);

}  // namespace cudalab::test
