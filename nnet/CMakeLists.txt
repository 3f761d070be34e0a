quell_add_folder(quell_nnet SUBFOLDERS band cpu dense file graph layers ops PUBLIC quell_features
                 PRIVATE Eigen3::Eigen PkgConfig::highway PkgConfig::xxhash nlohmann_json::nlohmann_json)
