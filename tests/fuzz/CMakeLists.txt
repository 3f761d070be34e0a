add_executable(quell_fuzz libfuzzer_hooks.cpp parsers.cpp seeds.cpp ../../cli/ini_file.cpp
               ../support/random_model.cpp ../support/scratch_folder.cpp ../support/signals.cpp)
target_link_libraries(quell_fuzz PRIVATE quell_trainer PkgConfig::inih)
target_link_options(quell_fuzz PRIVATE -fsanitize=fuzzer)
