quell_add_folder(quell_train SUBFOLDERS band cpu mixing PUBLIC quell_nnet PRIVATE Eigen3::Eigen PkgConfig::highway PkgConfig::openblas)
# Changes no result, and lets loops with comparisons vectorise.
target_compile_options(quell_train PRIVATE -fno-trapping-math)
