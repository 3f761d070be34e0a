# Its target has a namespace in Debian 13, and none in Debian 12.
quell_add_folder(quell_onnx PUBLIC quell_enhance
                 PRIVATE $<IF:$<TARGET_EXISTS:ONNX::onnx_proto>,ONNX::onnx_proto,onnx_proto>)
# It only strings nodes together, so optimising it only slows the build.
target_compile_options(quell_onnx PRIVATE -O1)
