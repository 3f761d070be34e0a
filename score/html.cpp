#include "score/html.h"

#include <fmt/core.h>
#include <page_assets.h>

#include <boost/archive/iterators/base64_from_binary.hpp>
#include <boost/archive/iterators/transform_width.hpp>

#include "base/arithmetic.h"
#include "base/version.h"

namespace quell {

std::string escaped(std::string_view text) {
  constexpr std::string_view kSpecial = "&<>\"'";
  std::string html;
  for (const char letter : text) {
    if (kSpecial.find(letter) == std::string_view::npos) {
      html += letter;
    } else {
      html += fmt::format("&#{};", static_cast<int>(letter));
    }
  }
  return html;
}

std::string base64(std::string_view bytes) {
  using namespace boost::archive::iterators;
  using Encoder = base64_from_binary<transform_width<std::string_view::const_iterator, 6, 8>>;
  std::string text(Encoder(bytes.begin()), Encoder(bytes.end()));
  text.resize(round_up(text.size(), 4), '=');
  return text;
}

std::string name_value_table(const NamedValues& rows) {
  std::string html = "<table class=\"named\">\n";
  for (const auto& [name, value] : rows)
    html += fmt::format("<tr><th scope=\"row\">{}</th><td>{}</td></tr>\n", escaped(name), escaped(value));
  return html + "</table>\n";
}

std::string html_page(std::string_view title, std::string_view body) {
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{0}</title>
<style>
{1}</style>
</head>
<body>
<h1>{0}</h1>
{2}<footer>Made by Quell {3}</footer>
<script>
{4}</script>
</body>
</html>
)",
                     escaped(title), kPageStyle, body, version(), kPageScript);
}

}  // namespace quell
