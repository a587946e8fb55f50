#pragma once

#include <string_view>

namespace mesh {

// Blue against orange and red stays apart for most who lack colour vision.
inline constexpr std::string_view kPageStyle = R"(
:root { color-scheme: light dark; --paper: #fff; --ink: #1b1f24; --faint: #5a6470; --rule: #d5dae0;
  --shade: #f3f5f7; --up: #0b62a4; --degraded: #9a5b00; --down: #b3261e; --detour: #ffd966 }
@media (prefers-color-scheme: dark) {
  :root { --paper: #14181d; --ink: #e6e9ed; --faint: #9aa5b1; --rule: #343c46;
    --shade: #1e242b; --up: #6cb6f5; --degraded: #f2b04b; --down: #ff8a80; --detour: #6b5a1e }
}
body { max-width: 62rem; margin: 0 auto; padding: 1rem; font: 1rem/1.45 system-ui, sans-serif;
  background: var(--paper); color: var(--ink); overflow-wrap: anywhere }
h1 { font-size: 1.4rem; margin: 0 }
h2 { font-size: 1.15rem; margin: 2rem 0 .5rem }
p { margin: .3rem 0 }
code { background: var(--shade); padding: 0 .2em; font-size: .92em }
.faint, th { color: var(--faint) }
.up, .info { --tone: var(--up) }
.degraded, .warning { --tone: var(--degraded) }
.down, .miswired, .error, .faulty { --tone: var(--down) }
.unknown { --tone: var(--faint) }
.state { color: var(--tone); font-weight: 600 }

svg.mesh { display: block; width: 100%; max-width: 30rem; margin: 1.2rem auto 0 }
svg text { font-size: 13px; text-anchor: middle; dominant-baseline: central; fill: var(--ink) }
svg path { fill: none }
.cable { stroke: var(--tone); stroke-width: 2.5 }
.cable.degraded { stroke-dasharray: 12 3 3 3 }
.cable.down, .cable.miswired { stroke-dasharray: 6 6 }
.cable.unknown { stroke-dasharray: 2 4 }
.cable.drained { stroke-width: 1 }
.detour { stroke: var(--detour); stroke-width: 12 }
.host rect { fill: var(--shade); stroke: var(--faint) }
.host.aside rect { fill: var(--paper); stroke-dasharray: 4 3 }
.host.faulty rect { stroke: var(--tone); stroke-width: 3 }
.badge rect { fill: var(--tone) }
.badge text { fill: var(--paper); font-size: 12px; font-weight: 700 }
.badge.up rect { fill: var(--paper); stroke: var(--tone) }
.badge.up text { fill: var(--tone); font-weight: 400 }
.legend { display: flex; flex-wrap: wrap; justify-content: center; gap: .2rem 1.2rem; margin: 0;
  padding: 0; list-style: none; font-size: .9rem }
.legend svg { width: 44px; margin-right: .4rem; vertical-align: middle }

article { margin: .7rem 0; padding: .3rem .8rem; border-left: 4px solid var(--tone) }
article ul { margin: .2rem 0; padding-left: 1.2rem }
table { width: 100%; border-collapse: collapse }
th, td { padding: .3rem .8rem .3rem 0; text-align: left; vertical-align: top }
tr { border-bottom: 1px solid var(--rule) }
@media (min-width: 44.01rem) {
  table { overflow-wrap: break-word }
  th, td:first-child, td .state { white-space: nowrap }
}
@media (max-width: 44rem) {
  thead, td:empty { display: none }
  tr { display: flex; flex-wrap: wrap; padding: .4rem 0 }
  td { padding: 0 1rem 0 0 }
  td::before { content: attr(data-name) " "; color: var(--faint) }
}
)";

}  // namespace mesh
