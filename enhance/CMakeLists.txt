quell_add_folder(quell_enhance PUBLIC quell_nnet PRIVATE nlohmann_json::nlohmann_json PkgConfig::xxhash)
