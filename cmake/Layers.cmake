# Each layer is a static library of all the sources in its folder, linked only to the layers below it.

add_library(cudalab_warnings INTERFACE)
# Designated initialisers leave fields at their defaults on purpose.
set(warnings -Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 14)
  # These report correct uses of std::string and std::optional (GCC bugs 105329 and 80635).
  list(APPEND warnings -Wno-restrict -Wno-maybe-uninitialized)
endif()
if(CUDALAB_WERROR)
  list(APPEND warnings -Werror)
  target_compile_options(cudalab_warnings INTERFACE "$<$<COMPILE_LANGUAGE:CUDA>:--Werror=all-warnings>")
endif()
target_compile_options(cudalab_warnings INTERFACE "$<$<COMPILE_LANGUAGE:CXX>:${warnings}>")

# cudalab_layer(NAME FOLDER [libraries that its headers need...])
function(cudalab_layer name folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${folder}/*.cpp" "${folder}/*.cu")
  # Files in a kernels/ folder are embedded as text.
  list(FILTER sources EXCLUDE REGEX "/kernels/[^/]*$")
  add_library(cudalab_${name} STATIC ${sources})
  target_link_libraries(cudalab_${name} PUBLIC ${ARGN} PRIVATE cudalab_warnings)
endfunction()

# cudalab_embed_kernels(TARGET files...) defines embedded_files() in TARGET.
function(cudalab_embed_kernels target)
  set(output "${CMAKE_CURRENT_BINARY_DIR}/embedded_files.cpp")
  set(script "${PROJECT_SOURCE_DIR}/cmake/EmbedKernels.cmake")
  add_custom_command(
    OUTPUT "${output}"
    COMMAND "${CMAKE_COMMAND}" "-DOUTPUT=${output}" "-DFILES=${ARGN}" -P "${script}"
    DEPENDS ${ARGN} "${script}"
    COMMENT "Embedding the kernels"
    VERBATIM)
  target_sources(${target} PRIVATE "${output}")
endfunction()
