quell_add_folder(quell_trainer SUBFOLDERS bptrain PUBLIC quell_enhance quell_io quell_train PRIVATE nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
