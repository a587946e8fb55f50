#include "mesh/topology/segments.hpp"

#include <fmt/format.h>

#include "mesh/model/rdma_detour.hpp"

namespace mesh::topology {
namespace {

std::vector<Entry> map_or_nothing(const Entry& entry, std::string_view example,
                                  Problems& problems) {
  if (entry.value->kind == Value::Kind::Map) return entries(*entry.value, problems);
  if (entry.value->kind != Value::Kind::Null) {
    problems.add(entry.line, fmt::format("{} cannot be {}", quote(entry.key), show(*entry.value)),
                 fmt::format("write a map, such as {}", example));
  }
  return {};
}

void read_members(const Fields& fields, ReadSegment& read, Problems& problems) {
  const Entry* const hosts = fields.find("hosts");
  if (hosts == nullptr) return;
  read.lines["hosts"] = hosts->line;
  const std::vector<const Value*> items = one_or_list(*hosts->value);
  if (items.empty()) {
    problems.add(hosts->line, "the segment has no hosts", "list some, or leave the key out");
  }
  for (const Value* item : items) {
    const auto name = fields.read({"a segment's host", item->line, item}, kHostName);
    if (name) read.segment.hosts.insert(*name);
  }
}

void read_addresses(const Fields& fields, ReadSegment& read, Problems& problems) {
  const Entry* const addresses = fields.find("addresses");
  if (addresses == nullptr) return;
  for (const Entry& host : map_or_nothing(*addresses, "{node1: \"fd00:7::1/64\"}", problems)) {
    const std::vector<const Value*> items = one_or_list(*host.value);
    if (items.size() > kMaxSegmentAddresses) {
      problems.stop(
          host.line,
          fmt::format("a host may have at most {} addresses on a segment", kMaxSegmentAddresses),
          "take some out");
    }
    if (!is_dns_label(host.key)) {
      problems.add(host.line, quote(host.key) + " is not a host name", "correct it");
      continue;
    }
    read.lines[host.key] = host.line;
    for (const Value* item : items) {
      const auto address = fields.read({"a segment's address", item->line, item}, kSegmentAddress);
      if (address) read.segment.addresses[host.key].push_back(*address);
    }
  }
}

}  // namespace

std::vector<ReadSegment> read_segments(const Entry& all, Problems& problems) {
  std::vector<ReadSegment> segments;
  for (const Entry& entry : map_or_nothing(all, "{guests: {bridge: vmbr1}}", problems)) {
    if (segments.size() == kMaxSegments) {
      problems.stop(entry.line, fmt::format("a mesh may have at most {} segments", kMaxSegments),
                    "take some out");
    }
    const Fields fields{entry.line,
                        map_or_nothing(entry, "{bridge: vmbr1}", problems),
                        {"bridge", "hosts", "addresses"},
                        problems};
    ReadSegment read{{entry.key, fields.get("bridge", kBridge)},
                     {{"", entry.line}, {"bridge", fields.line("bridge")}}};
    read_members(fields, read, problems);
    read_addresses(fields, read, problems);
    if (is_rdma_detour(read.segment)) {
      problems.add(entry.line, "the segment 'rdma' is the one that rdma_detour makes",
                   "give this one another name");
      continue;
    }
    if (is_segment_name(entry.key)) {
      segments.push_back(std::move(read));
      continue;
    }
    problems.add(entry.line, quote(entry.key) + " cannot name a segment",
                 fmt::format("use up to {} letters, digits and inner hyphens, since its interface "
                             "is called mesh-NAME",
                             kMaxSegmentName));
  }
  return segments;
}

}  // namespace mesh::topology
