# Each folder here becomes one executable, test_FOLDER, and each of its test cases one CTest test.
find_package(Catch2 REQUIRED)
include(Catch)

add_library(test_main STATIC support/main.cpp)
target_include_directories(test_main PUBLIC .)
target_link_libraries(test_main PUBLIC Catch2::Catch2 cudalab_warnings)

cudalab_layer(test_support support/lab test_main cudalab_experiments cudalab_gpu cudalab_sim cudalab_render
  nlohmann_json::nlohmann_json)
set_source_files_properties(support/lab/paths.cpp PROPERTIES COMPILE_DEFINITIONS
  "CUDALAB_SOURCE_FOLDER=\"${PROJECT_SOURCE_DIR}\";CUDALAB_PROGRAM=\"$<TARGET_FILE:cudalab>\"")

file(GLOB folders CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *)
foreach(folder IN LISTS folders)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${folder}/*.cpp")
  if(NOT sources OR folder MATCHES "^(support|fuzz)$")
    continue()
  endif()
  add_executable(test_${folder} ${sources})
  target_link_libraries(test_${folder} PRIVATE cudalab_test_support)
  catch_discover_tests(test_${folder} TEST_PREFIX "${folder}: "
    PROPERTIES LABELS ${folder} SKIP_REGULAR_EXPRESSION "SKIPPED:" TIMEOUT 600)
endforeach()
add_dependencies(test_cli cudalab)
