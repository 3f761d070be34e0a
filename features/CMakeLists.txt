quell_add_folder(quell_features SUBFOLDERS metrics PUBLIC quell_base PRIVATE Eigen3::Eigen PkgConfig::highway PkgConfig::kissfft)
