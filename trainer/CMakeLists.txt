quell_add_folder(quell_trainer PUBLIC quell_enhance quell_io quell_train PRIVATE nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
