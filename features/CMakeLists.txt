quell_add_folder(quell_features PUBLIC quell_base PRIVATE Eigen3::Eigen PkgConfig::highway PkgConfig::kissfft)
