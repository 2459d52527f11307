# The layers, from the bottom up. docs/architecture.md lists the same ones.

cudalab_layer(core core Threads::Threads ${CMAKE_DL_LIBS})
target_include_directories(cudalab_core PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
# Only core/text.cpp compiles fmt's implementation; the other files see its declarations.
target_link_libraries(cudalab_core PRIVATE fmt::fmt-header-only cudalab_header_libraries)
target_include_directories(cudalab_core SYSTEM PUBLIC
  "$<TARGET_PROPERTY:fmt::fmt-header-only,INTERFACE_INCLUDE_DIRECTORIES>")

cudalab_layer(report report/model cudalab_core)

cudalab_layer(render report/render cudalab_report)
target_link_libraries(cudalab_render PRIVATE nlohmann_json::nlohmann_json)

cudalab_layer(compare report/compare cudalab_report)

cudalab_layer(compile compile cudalab_core)
target_link_libraries(cudalab_compile PRIVATE CUDA::nvrtc cudalab_header_libraries)
set_source_files_properties(compile/toolkit.cpp PROPERTIES COMPILE_DEFINITIONS
  CUDALAB_OWN_NVDISASM="${PROJECT_SOURCE_DIR}/.deps/nvdisasm/bin/nvdisasm")
file(GLOB_RECURSE kernels CONFIGURE_DEPENDS *.cu *.cuh *.h)
list(FILTER kernels INCLUDE REGEX "/kernels/[^/]*$")
file(GLOB cards CONFIGURE_DEPENDS device/model/cards/*.json)
cudalab_embed_kernels(cudalab_compile ${kernels} ${cards})

cudalab_layer(models device/model cudalab_compile cudalab_report)
target_link_libraries(cudalab_models PRIVATE CUDA::toolkit nlohmann_json::nlohmann_json)

cudalab_layer(device device/interface cudalab_models)

cudalab_layer(gpu device/gpu cudalab_device)
target_link_libraries(cudalab_gpu PRIVATE CUDA::cudart_static)

# The simulator rounds exactly as each instruction says, so the compiler must not fuse its arithmetic. It reads neither
# errno nor the exception flags, and saying so lets roots and comparisons become vectors. The last option lets it
# inline functions although the code is position-independent.
set(sim_options -ffp-contract=off -fno-math-errno -fno-trapping-math -fno-semantic-interposition)
cudalab_layer(sim device/sim cudalab_device OPTIONS "$<$<CONFIG:Release>:-O2>" ${sim_options})
target_link_libraries(cudalab_sim PRIVATE hwy::hwy)
set(sim_options ${sim_options} PARENT_SCOPE)

cudalab_layer(predict predict cudalab_sim)

cudalab_layer(calibration calibration cudalab_device)

cudalab_layer(harness harness cudalab_device)
target_link_libraries(cudalab_harness PRIVATE CUDA::toolkit)

cudalab_layer(experiments experiments cudalab_harness)
target_link_libraries(cudalab_experiments PRIVATE CUDA::cudart_static)

cudalab_layer(health health cudalab_experiments cudalab_gpu)

cudalab_layer(user_kernel user/kernel cudalab_harness)

cudalab_layer(journal user/program/journal cudalab_compile cudalab_report)
target_link_libraries(cudalab_journal PRIVATE cudalab_header_libraries)

# Two libraries go inside users' programs. The executable finds them in ../lib/cudalab, or in lib/cudalab when built.
foreach(name standin tracer)
  cudalab_layer(${name} user/program/${name} cudalab_journal CUDA::toolkit SHARED)
  target_link_options(cudalab_${name} PRIVATE
    "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/user/program/${name}/exports.map,--no-undefined,--as-needed")
  set_target_properties(cudalab_${name} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib/cudalab" BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN")
  install(TARGETS cudalab_${name} LIBRARY DESTINATION lib/cudalab)
endforeach()
target_link_libraries(cudalab_standin PRIVATE cudalab_predict)
# Its cuBLAS loads a BLAS when first used. This one is for when the loader finds none, as in a conda environment.
find_library(CUDALAB_BLAS NAMES libopenblas.so.0)
set_source_files_properties(user/program/standin/cublas/blas.cpp PROPERTIES
  COMPILE_DEFINITIONS "CUDALAB_BLAS=\"${CUDALAB_BLAS}\"")
find_path(CUDALAB_CUPTI_HEADERS cupti.h REQUIRED
  HINTS ${CUDAToolkit_INCLUDE_DIRS} "${CUDAToolkit_LIBRARY_ROOT}/extras/CUPTI/include")
target_include_directories(cudalab_tracer SYSTEM PRIVATE "${CUDALAB_CUPTI_HEADERS}")

cudalab_layer(run user/program/run cudalab_journal cudalab_device)
target_link_libraries(cudalab_run PRIVATE CUDA::toolkit)

cudalab_layer(bench user/bench cudalab_run cudalab_harness cudalab_render)
target_link_libraries(cudalab_bench PRIVATE cudalab_header_libraries)
# For editors. cudalab itself has them built in.
install(FILES user/bench/kernels/cudalab.h user/bench/kernels/cudalab_host.h TYPE INCLUDE)
