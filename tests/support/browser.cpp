#include "tests/support/browser.h"

#include "base/error.h"
#include "base/read_file.h"
#include "io/output_file.h"
#include "tests/support/run_quell.h"
#include "tests/support/scratch_folder.h"

namespace quell {
namespace {

constexpr std::string_view kBefore = R"(<script>
const errors = [];
alert = (text) => errors.push("alert: " + text);
addEventListener("error", (event) => errors.push(event.message ?? "cannot load " + event.target.tagName), true);
addEventListener("load", () => {
  const result = (() => {)";

// What a script element holds is dumped as it is.
constexpr std::string_view kAfter = R"(})();
  const answer = Object.assign(document.createElement("script"), { type: "application/json" });
  answer.text = JSON.stringify({ errors, result }).replaceAll("<", "\\u003c");
  document.documentElement.replaceChildren(answer);
});
</script>)";

std::optional<std::string> find_browser() {
  for (const char* name : {"chromium", "google-chrome"}) {
    const auto found = run_process({"sh", "-c", R"(command -v "$0")", name});
    if (found.status == 0 && !found.out.starts_with("/snap/")) return name;  // A snap has a /tmp of its own.
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> run_in_browser(const std::filesystem::path& page, const std::string& script) {
  const auto browser = find_browser();
  if (!browser) return std::nullopt;
  const ScratchFolder folder;
  std::string html = read_file(page);
  write_file(folder / "page.html", html.insert(html.find("<title>"), fmt::format("{}{}{}", kBefore, script, kAfter)));

  // The sandbox cannot start as root, as in a container.
  const auto run =
      run_process({"timeout", "120", *browser, "--headless", "--no-sandbox", "--disable-gpu",
                   "--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND",
                   "--user-data-dir=" + (folder / "profile").string(), "--dump-dom", folder / "page.html"});
  const size_t start = run.out.find(R"({"errors")");
  if (start == std::string::npos) throw Error("the browser gave no answer, with status {}: {}", run.status, run.err);
  return run.out.substr(start, run.out.rfind('}') + 1 - start);
}

}  // namespace quell
