#pragma once

#include <string>
#include <vector>

// Files for the fuzzer to start from. Our own writers make them, except for the forms that we only read.

namespace quell {

/// A file with a checksum comes twice: as it is, and taken apart into its description, its header and its values, with
/// zero bytes between them. Sizes and checksum are made anew for such parts, so that damage gets past those.
std::vector<std::string> model_seeds();
std::vector<std::string> checkpoint_seeds();
/// Without the padding of the header, but for one zero byte.
std::vector<std::string> pfile_seeds();
std::vector<std::string> ark_seeds();
std::vector<std::string> htk_seeds();
std::vector<std::string> npy_seeds();
std::vector<std::string> wts_seeds();
std::vector<std::string> norm_seeds();
std::vector<std::string> wav_seeds();
std::vector<std::string> ogg_seeds();
/// A wav.scp and, after a zero byte, its segments. These and the next name a.wav, "b c.wav" and x.ark.
std::vector<std::string> list_seeds();
std::vector<std::string> scp_seeds();
std::vector<std::string> ini_seeds();

constexpr size_t kPfileHeaderBytes = 32768;

}  // namespace quell
