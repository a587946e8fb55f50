// Something that is wrong, as a value: a cause, a place and the details that its words call for.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "mesh/model/meanings.hpp"

namespace mesh {

// By indexes into the plan.
struct Place {
  std::size_t host = 0;
  std::optional<std::size_t> link;  // With it, the place is the host's end of that link.
  std::optional<std::size_t> peer;  // The other host, where it takes two.
  std::string port;                 // Instead of a link, for a port that the plan lacks.

  bool operator==(const Place&) const = default;
};

struct Fault {
  Cause cause{};
  Severity severity{};
  Place place;
  std::map<std::string, std::string> details;  // By name.
  std::vector<Fault> consequences;             // They have none of their own.
};

// Whether the cause's words call for these details, and for no others.
constexpr bool calls_for(Cause cause, std::initializer_list<std::string_view> details) {
  constexpr std::string_view kGiven[] = {"host", "peer",  "link",    "end",
                                         "far",  "apply", "undrain", "update"};
  unsigned used = 0;
  for (std::string_view words : {meaning_of(cause).what, meaning_of(cause).fix}) {
    while (words.find('{') != words.npos) {
      words.remove_prefix(words.find('{') + 1);
      const std::string_view name = words.substr(0, words.find('}'));
      if (std::ranges::count(kGiven, name) > 0) continue;
      used |= 1U << (std::ranges::find(details, name) - details.begin());
    }
  }
  return used == (1U << details.size()) - 1;
}

template <std::size_t size>
struct DetailName {
  // NOLINTNEXTLINE(*-explicit-*): it is written as a string
  consteval DetailName(const char (&name)[size]) { std::ranges::copy(name, text); }
  char text[size]{};
};

template <DetailName name>
struct Detail {
  std::string text;
};

// As with<"mtu">(9000).
template <DetailName name>
Detail<name> with(const auto& value) {
  return {fmt::to_string(value)};
}

// A cause that the compiler has checked against the names of the details, as fmt checks a format.
template <DetailName... names>
struct CheckedCause {
  consteval CheckedCause(Cause given) : cause(given) {  // NOLINT(*-explicit-*)
    if (!calls_for(cause, {names.text...})) throw std::logic_error("its words name other details");
  }
  Cause cause;
};
template <DetailName... names>
using CauseWith = std::type_identity_t<CheckedCause<names...>>;

template <DetailName... names>
Fault make_fault(CauseWith<names...> checked, const Place& place, const Detail<names>&... details) {
  const Cause cause = checked.cause;
  return {cause,
          meaning_of(cause).severity,
          place,
          {std::pair{std::string(names.text), details.text}...}};
}

inline Harm harm_of(const Fault& fault) {
  return fault.severity == Severity::Info ? Harm::None : meaning_of(fault.cause).harm;
}

inline bool harms_link(const Fault& fault) {
  return fault.place.link && harm_of(fault) >= Harm::AtRisk;
}

inline bool cuts_link(const Fault& fault) {
  return fault.place.link && harm_of(fault) >= Harm::Down;
}

inline bool is_one_of(const Fault& fault, std::initializer_list<Cause> causes) {
  return std::ranges::count(causes, fault.cause) > 0;
}

}  // namespace mesh
