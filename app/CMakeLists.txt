add_executable(cudalab main.cpp)
target_link_libraries(cudalab PRIVATE cudalab_cmd cudalab_warnings)
set_target_properties(cudalab PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}"
  INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS cudalab)
