#include "mesh/meshctl/report/markup.hpp"

#include <fmt/format.h>

#include "mesh/base/text.hpp"

namespace mesh {

std::string escaped(std::string_view text) {
  constexpr std::string_view kSpecial = "&<>\"'";
  std::string safe;
  for (const char c : printable(text)) {
    safe += kSpecial.find(c) == kSpecial.npos ? std::string(1, c) : fmt::format("&#{};", int{c});
  }
  return safe;
}

std::string prose(std::string_view text) {
  std::string html;
  bool is_code = false;
  for (const char c : escaped(text)) {
    if (c == '`') is_code = !is_code;
    html += c != '`' ? std::string(1, c) : is_code ? "<code>" : "</code>";
  }
  return is_code ? html + "</code>" : html;
}

}  // namespace mesh
