// Writes docs/commands.md from the tables behind the parser and `--help`.
import { COMMANDS, optionsOf } from '../../../harness/cli/commands.js'

const PAGES = {
  run: '[Your own matrix](running.md)',
  exec: '[My tests crash or hang](exec.md)',
  list: '[Run a workload](running.md#run-a-workload)',
  check: '[Is this addon right](check.md)',
  scan: '[Which dependencies are unsafe](scan.md)',
  replay: '[Resume and replay](records.md#resume-and-replay)',
  report: '[Reports](reports.md)',
  merge: '[Shards](clusters.md#shards)',
  bench: '[Map/reduce](map-reduce.md)',
}

const INTRODUCTION = `<!-- Made from harness/cli/commands.ts and options.ts. To renew it: npx vitest run suites/unit/cli/flags.test.ts -u -->

# Commands and flags

\`isomatrix COMMAND --help\` prints the same text. Times and sizes need a unit: \`500ms\`, \`60s\`, \`10m\`, \`512M\`, \`2G\`.`

export const nameOf = ({ usage }) => usage.split(' ')[0]

/** Markdown would take some words for markup or an address. */
const marked = (text) => text.replace(/[\w.]*[*@][\w.]*|--[a-z-]+/g, '`$&`')
const sentence = (text) => `${marked(text).replace(/^[a-z]/, (first) => first.toUpperCase())}.`

const rowsOf = (spec) => optionsOf(spec).map(({ row }) => row)
const RUN = COMMANDS.find((spec) => nameOf(spec) === 'run')

/** A flag that means what it does for `run` is described only there. */
function section(spec) {
  const name = nameOf(spec)
  const isShared = ({ flags, help }) =>
    spec !== RUN && rowsOf(RUN).some((row) => row.flags === flags && row.help === help)
  const shared = rowsOf(spec)
    .filter(isShared)
    .map(({ flags }) => `\`${flags.split(' ')[0]}\``)
  const rows = rowsOf(spec)
    .filter((row) => !isShared(row))
    .map((row) => `| \`${row.flags}\` | ${marked(row.help)} |`)
  return [
    `## ${name}`,
    `\`isomatrix ${spec.usage}\``,
    `${sentence(spec.summary)}${name in PAGES ? ` See ${PAGES[name]}.` : ''}`,
    ...(rows.length > 0 ? [['| Flag | Meaning |', '| --- | --- |', ...rows].join('\n')] : []),
    ...(shared.length > 0 ? [`As for [\`run\`](#run): ${shared.join(', ')}.`] : []),
  ].join('\n\n')
}

export function flagsPage() {
  const contents = COMMANDS.map((spec) => `[\`${nameOf(spec)}\`](#${nameOf(spec)})`).join(', ')
  return `${[INTRODUCTION, `The commands are ${contents}.`, ...COMMANDS.map(section)].join('\n\n')}\n`
}
