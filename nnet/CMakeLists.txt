quell_add_folder(quell_nnet SUBFOLDERS band cpu PUBLIC quell_features PRIVATE Eigen3::Eigen PkgConfig::highway)
