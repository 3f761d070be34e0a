quell_add_folder(quell_cli PUBLIC quell_enhance_files quell_score quell_trainer
                 PRIVATE quell_enhance_timing quell_onnx Boost::program_options PkgConfig::inih nlohmann_json::nlohmann_json)

add_executable(quell main.cpp)
target_link_libraries(quell PRIVATE quell_cli)
add_dependencies(quell quell_libav)
