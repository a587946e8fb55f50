#pragma once

#include <string>
#include <string_view>

namespace mesh {

// Any text, as the content of an HTML or SVG element or of a quoted attribute.
std::string escaped(std::string_view text);

// The same, with what stands between backquotes set as code.
std::string prose(std::string_view text);

}  // namespace mesh
