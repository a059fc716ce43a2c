export const STYLE = `
:root {
  color-scheme: light dark;
  --page: #fff; --panel: #f5f6f8; --line: #d5d9e0; --text: #1b1f27; --faint: #586070; --focus: #2456d6;
  --passed: #17703a; --failed: #b81f2b; --expected: #5d3fc0; --unfinished: #855a00;
  --series-0: #1f62c9; --series-1: #b4500a; --series-2: #0b7a66; --series-3: #9636a8;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #13161c; --panel: #1c2029; --line: #373e4c; --text: #e4e7ee; --faint: #a0a8b8; --focus: #8db0ff;
    --passed: #63cf8a; --failed: #ff8f94; --expected: #b9a6ff; --unfinished: #ecc055;
    --series-0: #7db1ff; --series-1: #ffa862; --series-2: #55d1b8; --series-3: #e29af0;
  }
}
* { box-sizing: border-box }
[hidden] { display: none !important }
body { margin: 0; background: var(--page); color: var(--text); font: 15px/1.5 system-ui, sans-serif }
main { max-width: 72rem; margin: auto; padding: 1.25rem 1.5rem 3rem; overflow-wrap: anywhere }
h1 { font-size: 1.5rem; margin: 0 }
h2 { font-size: 1.1rem; margin: 1.5rem 0 .5rem }
small { margin-left: .75rem; font-weight: 400 }
h3 { font-size: 1rem; margin: .5rem 0 }
p, figure { margin: .4rem 0 }
a { color: inherit }
:focus-visible { outline: 2px solid var(--focus); outline-offset: 1px }
code, pre, .id { font: 13px/1.45 ui-monospace, "DejaVu Sans Mono", monospace }
pre { margin: .2rem 0; padding: .5rem .75rem; max-height: 22rem; overflow: auto; white-space: pre-wrap; background: var(--panel); border-radius: 4px }
.command { padding: .1rem .35rem; background: var(--panel); border-radius: 4px; white-space: pre-wrap; user-select: all }
figcaption, .faint { color: var(--faint); font-size: 13px }
.passed { --tone: var(--passed) } .failed { --tone: var(--failed) } .expected { --tone: var(--expected) }
.excused { --tone: var(--unfinished) }
.unfinished { --tone: var(--unfinished) } .skipped { --tone: var(--faint) }
.toned { color: var(--tone); font-weight: 600 }
.skip:not(:focus) { position: absolute; opacity: 0; pointer-events: none }

form { display: flex; flex-wrap: wrap; gap: .4rem 1rem; align-items: center; margin: .5rem 0; font-size: 14px }
input, select, button { font: inherit; max-width: 12rem }
.grids { display: flex; flex-wrap: wrap; gap: .5rem 1.5rem }
.scroll { max-width: 100%; overflow-x: auto }
table { border-collapse: collapse; font-size: 13px; overflow-wrap: normal }
caption { text-align: left; font-weight: 700; font-size: 14px }
th { text-align: left; font-weight: 400; color: var(--faint); padding: 0 .5rem 0 0; white-space: nowrap }
.grids td { padding: 2px }
.grids thead th { padding: 0 .5rem }
.grids a {
  display: block; padding: .1rem .4rem; border-radius: 4px; white-space: nowrap; text-decoration: none;
  color: var(--tone); background: color-mix(in srgb, var(--tone) 10%, var(--page));
}
.grids a:hover { text-decoration: underline }
.grids a.failed { background: var(--tone); color: var(--page); font-weight: 600 }
.rows { font-size: 14px }
.rows :is(th, td) { padding: .25rem 1.25rem .25rem 0; border-bottom: 1px solid var(--line); vertical-align: top }
.rows tbody th { color: var(--text) }
.rows .toned { white-space: nowrap }
.figures :is(th, td):not(:first-child) { text-align: right; font-variant-numeric: tabular-nums }

.bar { display: flex; width: 14rem; height: .8rem; margin-top: .3rem; border-radius: 2px; overflow: hidden }
.bar span { background: var(--tone) } .bar .skipped { background: var(--line) }
.stacks { display: grid; grid-template-columns: repeat(auto-fit, minmax(19rem, 1fr)); gap: 0 .75rem }
.stacks figcaption { color: var(--text); font-weight: 600 }
.stacks figcaption::first-letter { text-transform: uppercase }
.stacks pre { white-space: pre }
pre.js { max-height: 8rem }

article { margin: .75rem 0; padding: .1rem 0 .1rem 1rem; border-left: 3px solid var(--tone) }
details { border-top: 1px solid var(--line) }
details > div { padding: 0 0 .75rem 1.1rem }
summary { padding: .3rem 0; cursor: pointer; font-size: 14px }

.timeline { display: grid; grid-template-columns: max-content minmax(6rem, 1fr) fit-content(40%); gap: .15rem .9rem; font-size: 13px }
.track { position: relative; min-height: 1.2rem }
.track > * { position: absolute; top: 50%; min-width: 2px; transform: translateY(-50%) }
.alive { height: 2px; background: var(--faint) }
.calling { height: .7rem; border-radius: 2px; background: var(--series-0) }
.track .death { color: var(--failed); font-size: 18px; font-weight: 700; transform: translate(-50%, -50%); white-space: nowrap }
.axis { grid-column: 2; display: flex; justify-content: space-between; border-top: 1px solid var(--line) }

svg { width: 100%; max-width: 46rem; font-size: 13px }
svg text { fill: var(--faint) }
svg .rule { stroke: var(--line) }
svg .ideal { stroke: var(--faint); stroke-dasharray: 2 4 }
svg .series polyline { fill: none; stroke: currentColor; stroke-width: 2 }
svg .series :is(text, path) { fill: currentColor }
`
