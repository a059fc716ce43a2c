import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { Command, Option } from 'commander'
import { PACKAGE_ROOT } from '../host/paths.js'
import { UsageError } from '../model/errors.js'
import { MODE_NAMES } from '../model/modes.js'
import { splitNames } from '../plan/config/names.js'
import { COMMANDS, type CommandSpec, optionsOf } from './commands.js'
import { fetchNodes } from './fetch-nodes.js'
import type { Invocation } from './invocation.js'
import type { OptionGroup, OptionSpec } from './options.js'
import { noteReports, replaceStaleReports } from './stale-reports.js'

const HEADINGS: Record<OptionGroup | 'mostUsed', string> = {
  mostUsed: 'Most used:',
  matrix: 'Which matrix:',
  cells: 'What to run, and its limits:',
  running: 'Running:',
  reports: 'Reports:',
}

const PURPOSE = `Finds the native addon that makes your Node tests crash or hang, and tells you
what to change. Put it before your command:

  npx isomatrix exec -- npm test
`

const EXIT_CODES = `
Exit codes: 0 no new fault, 1 a fault, 2 bad usage or config, 3 could not be
tested, 4 isomatrix failed, 128+n stopped by signal n. If exec sees no fault,
it gives its command's own code.`

/** The parser of the command line. It throws where Commander would exit. */
export function createProgram(onExitCode: (code: number) => void): Command {
  const { version } = JSON.parse(readFileSync(join(PACKAGE_ROOT, 'package.json'), 'utf8'))
  const program = new Command('isomatrix')
    .usage('<command> [options]')
    .addHelpText('before', PURPOSE)
    .commandsGroup('Main commands:')
    .version(version)
    .exitOverride()
    // With their arguments, the commands leave too little room to wrap their summaries.
    .configureHelp({ subcommandTerm: (command) => command.name() })
    .configureOutput({ outputError: () => {} })
    .addHelpText('afterAll', EXIT_CODES)
  for (const spec of COMMANDS) addCommand(program, spec, onExitCode)
  program.commandsGroup('Other:').helpCommand('help [command]', 'show the flags of a command')
  return program
}

function addCommand(program: Command, spec: CommandSpec, onExitCode: (code: number) => void): void {
  const command = program.command(spec.usage).description(spec.summary)
  if (spec.heading) command.helpGroup(spec.heading)
  if (spec.takesCommand && process.argv[2] === command.name()) {
    // Only here: with the other commands, the program's own flags may stand anywhere.
    program.enablePositionalOptions()
    command.passThroughOptions().usage('[options] -- <command> [arguments]')
  }
  if (spec.takesTests) command.usage(`${command.usage()} [-- <test command>]`).allowExcessArguments()
  const invocation: Invocation = { args: [], flags: {}, overrides: {} }
  // Refused only once all flags are read, since a later one may name a report file.
  let empty: OptionSpec | undefined
  for (const { row, group } of optionsOf(spec)) {
    const option = new Option(row.flags, row.help).helpGroup(group ? HEADINGS[group] : 'Options:')
    command.addOption(option).on(`option:${option.name()}`, (text?: string | null) => {
      if (row.key === 'reporters') noteReports(text)
      if (typeof text === 'string' && !itemsOf(row, text)[0]) empty ??= row
      if (row.key === undefined) store(invocation.flags, [option.attributeName()], row, option.negate ? false : text)
      else store(invocation.overrides, row.key.split('.'), row, text)
    })
  }
  if (spec.groups?.includes('cells')) command.addHelpText('after', `\nModes:\n${wrapNames(MODE_NAMES)}`)
  if (spec.examples) command.addHelpText('after', `\nExamples:\n  ${spec.examples.join('\n  ')}`)
  command.action(async () => {
    // Most often an unset shell variable. Going on would run something else than was meant.
    if (empty) throw new UsageError(`The value of ${empty.flags} is empty. Give one, or leave the flag out.`)
    // `report` and `merge` may be told to write over a file that they have yet to read.
    if (optionsOf(spec).some(({ row }) => row.key === 'repeat')) await replaceStaleReports()
    await fetchNodes(invocation.overrides)
    const { default: handler } = await spec.load()
    onExitCode(await handler({ ...invocation, ...(spec.takesTests ? splitTests(command) : { args: command.args }) }))
  })
}

/** Commander drops the `--`, and leaves what followed it at the end of the arguments. */
function splitTests(command: Command): Pick<Invocation, 'args' | 'tests'> {
  const dashes = process.argv.indexOf('--')
  const tests = dashes < 0 ? undefined : process.argv.slice(dashes + 1)
  if (tests?.length === 0)
    throw new UsageError('Nothing follows --. Give the command that runs your tests, as in: -- npm test')
  const args = command.args.slice(0, command.args.length - (tests?.length ?? 0))
  const { registeredArguments: own } = command
  if (args.length > own.length && !own.at(-1)?.variadic)
    throw new UsageError(`Too many arguments for '${command.name()}'. Put the command that runs your tests after --.`)
  return { args, tests }
}

function store(target: object, [key = '', ...rest]: string[], row: OptionSpec, text?: string | false | null): void {
  const values = target as Record<string, unknown>
  if (rest.length > 0) {
    values[key] ??= {}
    store(values[key] as object, rest, row, text)
  } else if (typeof text !== 'string') {
    values[key] = text ?? row.sets ?? true
  } else {
    values[key] = row.list ? [...((values[key] as string[] | undefined) ?? []), ...itemsOf(row, text)] : text
  }
}

const itemsOf = (row: OptionSpec, text: string): string[] => (row.list === 'names' ? splitNames(text) : [text])

function wrapNames(names: string[]): string {
  return names
    .join(', ')
    .replace(/(.{1,76})(?: |$)/g, '  $1\n')
    .trimEnd()
}
