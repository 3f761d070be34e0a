quell_add_folder(quell_onnx PUBLIC quell_enhance PRIVATE onnx_proto)
# It only strings nodes together, so optimising it only slows the build.
target_compile_options(quell_onnx PRIVATE -O1)
