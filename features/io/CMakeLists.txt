quell_add_folder(quell_io SUBFOLDERS archives audio PUBLIC quell_features
                 PRIVATE PkgConfig::sndfile PkgConfig::soxr nlohmann_json::nlohmann_json)
