#include "mesh/topology/edit.hpp"

#include <algorithm>
#include <optional>

#include "mesh/base/error.hpp"
#include "mesh/base/text.hpp"
#include "mesh/topology/fields.hpp"
#include "mesh/topology/topology.hpp"
#include "mesh/topology/write.hpp"

namespace mesh::topology {
namespace {

// Of lines, counted from 0.
struct Span {
  std::size_t first = 0;
  std::size_t end = 0;
};

// With its `#`. No value of a topology holds one after a space.
std::string_view comment_in(std::string_view line) {
  const std::size_t start = line.starts_with('#') ? 0 : line.find(" #");
  return start == line.npos ? "" : line.substr(line.find('#', start));
}

std::string margin_of(std::string_view line) {
  return std::string(line.substr(0, line.find_first_not_of(' ')));
}

bool is_blank(std::string_view line) {
  const std::size_t start = line.find_first_not_of(" \t");
  return start == line.npos || line[start] == '#';
}

std::optional<Plan> try_to_read(const std::string& text) try {
  return read_topology(text, "");
} catch (const InvalidTopology&) {
  return std::nullopt;
}

// Lines keep their numbers, as one entry may come to hold several, or none.
class Editor {
 public:
  Editor(const std::string& text, const Plan& old, const Plan& wanted)
      : old_(old), wanted_(wanted), root_(parse_document(text, problems_)) {
    for (std::string_view rest = text; !rest.empty();) {
      const std::string_view line = rest.substr(0, rest.find('\n'));
      rest.remove_prefix(std::min(line.size() + 1, rest.size()));
      lines_.emplace_back(line);
      edited_.push_back(lines_.back() + '\n');
    }
    top_ = entries(root_, problems_);
  }

  // `by_item` keeps each entry of the hosts and the links that can stay.
  std::string edit(bool by_item, const std::map<int, std::string>& comments) && {
    if (!by_item || !edit_hosts()) replace_section("hosts", write_hosts(wanted_));
    if (!by_item || !edit_links(comments)) replace_section("links", write_links());
    if (old_.segments != wanted_.segments) replace_section("segments", write_segments(wanted_));
    if (find("routing") != nullptr && old_.routing != wanted_.routing) {
      replace_section("routing", "routing: " + to_string(wanted_.routing) + '\n');
    }
    std::string text;
    for (const std::string& line : edited_) text += line;
    return text;
  }

  std::string comments() const { return comments_in({0, lines_.size()}, ""); }

 private:
  const Entry* find(std::string_view key) const {
    const auto found = std::ranges::find(top_, key, &Entry::key);
    return found == top_.end() ? nullptr : &*found;
  }

  // Comments that follow it belong to what comes next.
  Span span_from(int line, std::size_t end) const {
    const auto first = static_cast<std::size_t>(line - 1);
    while (end > first + 1 && (is_blank(lines_[end - 1]) || lines_[end - 1] == "...")) --end;
    return {first, end};
  }

  Span span_of(const Entry& section) const {
    std::size_t end = lines_.size();
    for (const Entry& other : top_) {
      if (other.line > section.line) end = std::min(end, static_cast<std::size_t>(other.line - 1));
    }
    return span_from(section.line, end);
  }

  // Empty unless each item starts a line of its own, outside any brackets.
  std::vector<Span> items_of(const Entry& section) const {
    const auto& items = section.value->items;
    const std::size_t step = section.value->kind == Value::Kind::Map ? 2 : 1;
    std::vector<Span> spans;
    for (std::size_t i = 0; i < items.size(); i += step) {
      const int line = items[i]->line;
      const bool is_last = i + step == items.size();
      const std::string& text = lines_[static_cast<std::size_t>(line - 1)];
      if (line <= section.line || (!is_last && items[i + step]->line <= line) ||
          (step == 1 && !text.starts_with(margin_of(text) + '-'))) {
        return {};
      }
      spans.push_back(span_from(line, is_last
                                          ? span_of(section).end
                                          : static_cast<std::size_t>(items[i + step]->line - 1)));
    }
    return spans;
  }

  std::string comments_in(Span span, const std::string& margin) const {
    std::string text;
    for (std::size_t i = span.first; i < span.end; ++i) {
      const std::string_view comment = comment_in(lines_[i]);
      if (!comment.empty()) text += margin + std::string(comment) + '\n';
    }
    return text;
  }

  // A comment that only its first line has stays beside it. Several go above, in their order.
  void replace(Span span, std::string text) {
    const std::string margin = margin_of(lines_[span.first]);
    const std::string_view beside = comment_in(lines_[span.first]);
    if (text.empty()) text = "\n";
    const bool has_more = !comments_in({span.first + 1, span.end}, margin).empty();
    if (!beside.empty() && !has_more) text.insert(text.find('\n'), "  " + std::string(beside));
    for (std::size_t i = span.first; i < span.end; ++i) edited_[i].clear();
    edited_[span.first] = (has_more ? comments_in(span, margin) : "") + margin + text;
  }

  void comment_out(Span span) {
    const std::size_t margin = margin_of(lines_[span.first]).size();
    for (std::size_t i = span.first; i < span.end; ++i) {
      if (!is_blank(lines_[i])) {
        edited_[i].insert(std::min(margin, margin_of(lines_[i]).size()), "# ");
      }
    }
  }

  void replace_section(std::string_view key, const std::string& text) {
    if (const Entry* const section = find(key)) return replace(span_of(*section), text);
    edited_[span_of(*find("links")).first].insert(0, text);
  }

  // What the top of the file gives each link.
  LinkDefaults defaults() const {
    const auto text_of = [&](std::string_view key) {
      return find(key) != nullptr ? lower_case(find(key)->value->text) : "";
    };
    return {text_of("medium") == "ethernet" ? std::optional(text_of("medium")) : std::nullopt,
            parse_mode(text_of("mode")), parse_number<int>(text_of("mtu"))};
  }

  std::string write_links() const {
    std::string text = "links:\n";
    for (const Link& link : wanted_.links) text += "  " + write_link(wanted_, link, defaults());
    return text;
  }

  // An item with no id of its own has that of its place, which a removal above it would change.
  static bool states_id(const Value& settings) {
    for (std::size_t i = 0; settings.kind == Value::Kind::Map && i < settings.items.size();
         i += 2) {
      if (lower_case(settings.items[i]->text) == "id") return true;
    }
    return false;
  }

  template <typename Item>
  void edit_items(const Entry& section, const std::vector<Span>& spans,
                  const std::vector<Item>& old, const std::vector<Item>& wanted,
                  const auto& is_same, const auto& write, const auto& introduce) {
    const std::size_t step = section.value->kind == Value::Kind::Map ? 2 : 1;
    int place = 0;
    for (std::size_t i = 0; i < old.size(); ++i) {
      const auto now = std::ranges::find(wanted, old[i].id, &Item::id);
      if (now == wanted.end()) {
        comment_out(spans[i]);
        continue;
      }
      const bool keeps_id =
          ++place == now->id || states_id(*section.value->items[step * i + step - 1]);
      if (!keeps_id || !is_same(old[i], *now)) replace(spans[i], write(*now));
    }
    const std::string margin = margin_of(lines_[spans.back().first]);
    for (const Item& item : wanted) {
      if (std::ranges::count(old, item.id, &Item::id) > 0) continue;
      const std::string text = introduce(item) + write(item);
      for (const auto line : split(text, "\n")) {
        edited_[spans.back().end - 1] += margin + std::string(line) + '\n';
      }
    }
  }

  // These two return false if the section must be written anew.
  bool edit_hosts() {
    const Entry* const section = find("hosts");
    if (section == nullptr) return follow_from_links();
    if (old_.hosts == wanted_.hosts) return true;
    const std::vector<Span> spans = items_of(*section);
    if (section->value->kind != Value::Kind::Map || spans.size() != old_.hosts.size()) return false;
    edit_items(
        *section, spans, old_.hosts, wanted_.hosts, std::equal_to{},
        [&](const Host& host) { return write_host(wanted_, host); },
        [](const Host&) { return std::string(); });
    return true;
  }

  bool follow_from_links() const {
    std::string text = write_topology(wanted_);
    const std::string hosts = write_hosts(wanted_);
    return try_to_read(text.erase(text.find(hosts), hosts.size())) == wanted_;
  }

  bool edit_links(const std::map<int, std::string>& comments) {
    const Entry& section = *find("links");
    const auto is_same = [&](const Link& old, const Link& now) {
      return write_link(old_, old, defaults()) == write_link(wanted_, now, defaults());
    };
    if (std::ranges::equal(old_.links, wanted_.links, is_same)) return true;
    const std::vector<Span> spans = items_of(section);
    if (spans.size() != old_.links.size()) return false;
    edit_items(
        section, spans, old_.links, wanted_.links, is_same,
        [&](const Link& link) { return write_link(wanted_, link, defaults()); },
        [&](const Link& link) { return comments.contains(link.id) ? comments.at(link.id) : ""; });
    return true;
  }

  const Plan& old_;
  const Plan& wanted_;
  Problems problems_{""};
  Value root_;
  std::vector<Entry> top_;
  std::vector<std::string> lines_;
  std::vector<std::string> edited_;
};

std::string with_line_ends(std::string_view text, std::string_view end) {
  std::string result;
  for (const char c : text) {
    if (c != '\r') result += c == '\n' ? end : std::string_view{&c, 1};
  }
  return result;
}

}  // namespace
}  // namespace mesh::topology

namespace mesh {

std::string edit_topology(std::string_view text, const Plan& wanted,
                          const std::map<int, std::string>& comments) {
  using topology::Editor;
  const Plan old = read_topology(text, "");
  if (old == wanted) return std::string(text);
  if (text.find('\0') != text.npos) {
    throw Error("a file in UTF-16 cannot be changed without losing its comments",
                "save it as UTF-8");
  }
  const std::string_view mark = text.starts_with("\xef\xbb\xbf") ? text.substr(0, 3) : "";
  std::string plain{text.substr(mark.size())};
  const std::string_view end = plain.find("\r\n") != plain.npos ? "\r\n" : "\n";
  if (plain.find('\n') == plain.npos) std::ranges::replace(plain, '\r', '\n');
  plain = topology::with_line_ends(plain, "\n");
  // Anchors and brackets allow layouts that no edit of lines suits, so each result is read back.
  for (const bool by_item : {true, false}) {
    const std::string edited = Editor{plain, old, wanted}.edit(by_item, comments);
    if (topology::try_to_read(edited) != wanted) continue;
    return std::string(mark) + topology::with_line_ends(edited, end);
  }
  return topology::with_line_ends(Editor{plain, old, wanted}.comments() + write_topology(wanted),
                                  end);
}

}  // namespace mesh
