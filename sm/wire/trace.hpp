// What `--verbose` shows of the wire: a line for each MAD exchanged, with its outcome.
#pragma once

#include <string_view>

#include "sm/wire/mad.hpp"

namespace sm {

void trace(const Query& query, const Reply& reply);
void trace(const SmpRequest& request, ib_net16_t status);
void trace(const Trap& trap);
void trace(const SaRequest& request, ib_net16_t status, std::size_t records);
void trace_ignored(const SaRequest& request, std::string_view why);

}  // namespace sm
