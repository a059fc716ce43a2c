// Writes docs/commands.md from the tables behind the parser and `--help`.
import { COMMANDS, optionsOf } from '../../../harness/cli/commands.js'

const PAGES = {
  run: '[Running a matrix](running.md)',
  exec: '[Running a command](exec.md)',
  list: '[Choose cells](running.md#choose-cells)',
  check: '[Checking a package](check.md)',
  scan: '[Scanning a project](scan.md)',
  replay: '[Replay](records.md#replay)',
  report: '[Reports](reports.md)',
  merge: '[Merging](shards.md#merging)',
  bench: '[Map/reduce](map-reduce.md)',
}

const INTRODUCTION = `<!-- Made from harness/cli/commands.ts and options.ts. To renew it: npx vitest run suites/unit/cli/flags.test.ts -u -->

# Commands and flags

\`isomatrix COMMAND --help\` prints the same text. Times and sizes need a unit: \`500ms\`, \`60s\`, \`10m\`, \`512M\`, \`2G\`.`

export const nameOf = ({ usage }) => usage.split(' ')[0]

/** Markdown would take some words for markup or an address. */
const marked = (text) => text.replace(/[\w.]*[*@][\w.]*|--[a-z-]+/g, '`$&`')
const sentence = (text) => `${marked(text).replace(/^[a-z]/, (first) => first.toUpperCase())}.`

function section(spec) {
  const name = nameOf(spec)
  const rows = optionsOf(spec).map(({ row }) => `| \`${row.flags}\` | ${marked(row.help)} |`)
  return [
    `## ${name}`,
    `\`isomatrix ${spec.usage}\``,
    `${sentence(spec.summary)}${name in PAGES ? ` See ${PAGES[name]}.` : ''}`,
    ...(rows.length > 0 ? [['| flag | meaning |', '| --- | --- |', ...rows].join('\n')] : []),
  ].join('\n\n')
}

export function flagsPage() {
  const contents = COMMANDS.map((spec) => `[\`${nameOf(spec)}\`](#${nameOf(spec)})`).join(', ')
  return `${[INTRODUCTION, `The commands are ${contents}.`, ...COMMANDS.map(section)].join('\n\n')}\n`
}
