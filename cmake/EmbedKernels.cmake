# Writes OUTPUT, a C++ file that holds the text of FILES. See lib/compile/sources.hpp for their names.
set(entries "")
foreach(path IN LISTS FILES)
  string(REGEX REPLACE "^.*/([^/]+)/(kernels|cards)/([^/]+)$" "\\1/\\3" name "${path}")
  file(READ "${path}" text)
  string(APPEND entries "    {\"${name}\", R\"kernel_file(${text})kernel_file\"},\n")
endforeach()
file(WRITE "${OUTPUT}" "#include \"compile/sources.hpp\"

std::span<const cudalab::EmbeddedFile> cudalab::embedded_files() {
  static constexpr EmbeddedFile files[] = {
${entries}  };
  return files;
}
")
