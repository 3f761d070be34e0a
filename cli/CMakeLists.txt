add_subdirectory(${PROJECT_SOURCE_DIR}/report ${PROJECT_BINARY_DIR}/report)
quell_add_folder(quell_cli PUBLIC quell_io quell_report PRIVATE Boost::program_options PkgConfig::inih nlohmann_json::nlohmann_json)

add_executable(quell main.cpp)
target_link_libraries(quell PRIVATE quell_cli)
