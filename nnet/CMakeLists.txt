quell_add_folder(quell_nnet SUBFOLDERS band cpu dense file graph layers ops PUBLIC quell_features
                 PRIVATE Eigen3::Eigen PkgConfig::highway PkgConfig::xxhash nlohmann_json::nlohmann_json)
# Else the choice between silence and sound keeps its loops from being vectorised.
set_source_files_properties(cpu/band_features.cpp PROPERTIES COMPILE_OPTIONS -fno-trapping-math)
