# cmake -DNAME=<constant> -DINPUT=<file> -DOUTPUT=<source> -P Embed.cmake
# Writes a source file that defines quell::NAME as the bytes of INPUT. They go into a string literal, which compiles in a
# moment where an array would take seconds, and which needs nothing of the target's assembler.
file(READ ${INPUT} digits HEX)
string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${digits}")
file(WRITE ${OUTPUT} "#include <string_view>
#pragma GCC diagnostic ignored \"-Woverlength-strings\"
namespace quell {
using namespace std::string_view_literals;
extern constinit const std::string_view ${NAME} = \"${bytes}\"sv;
}
")
