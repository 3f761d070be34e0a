quell_add_folder(quell_enhance PUBLIC quell_nnet)

# A glob notices when the file comes or goes. Its hash goes into the source, which keeps ccache from reusing an older model.
file(GLOB model CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/models/default.safetensors)
if(model)
  file(SHA1 ${model} hash)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${model})
  set_source_files_properties(built_in_model.cpp PROPERTIES
    COMPILE_DEFINITIONS "QUELL_BUILT_IN_MODEL=\"${model}\";QUELL_MODEL_HASH=\"${hash}\"")
endif()
