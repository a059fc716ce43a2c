import { CommanderError } from 'commander'
import { noteInherited } from '../host/linux/inherited.js'
import { refuseUnlessNode } from '../host/runtime/adapters.js'
import { codeOf, HarnessError, LoadFaultError, NoCellsError, UsageError } from '../model/errors.js'
import { createProgram } from './program.js'
import { say as print } from './say.js'
import { replaceStaleReports } from './stale-reports.js'

const USAGE = 2
const HARNESS_FAILED = 4

/** How long a finished command lets the process wind down by itself. */
const GRACE_MS = 200

let exitCode: number | null = null
let outputFailed = false

// These two may hand it on to a command.
if (['exec', 'replay'].includes(process.argv[2] ?? '')) noteInherited()

for (const stream of [process.stdout, process.stderr]) stream.on('error', onOutputError)
process.on('uncaughtException', (error) => process.exit(explain(error)))
process.on('exit', (code) => {
  // 0 and 1 are verdicts on the code under test, so they must come from the command and from nowhere else.
  if (code > 1) return
  if (exitCode === null) say('The process ended before the command had finished. Does the config call process.exit()?')
  process.exitCode = exitCode === null || (outputFailed && exitCode < HARNESS_FAILED) ? HARNESS_FAILED : exitCode
})

main()

async function main(): Promise<void> {
  let code = HARNESS_FAILED
  try {
    refuseUnlessNode()
    const suggestion = process.argv.length > 2 ? null : (await import('./suggest.js')).suggestionFor(process.cwd())
    if (suggestion === null) {
      await createProgram((given) => {
        code = given
      }).parseAsync()
    } else {
      process.stderr.write(suggestion)
      code = USAGE
    }
  } catch (error) {
    code = explain(error)
    if (code !== 0) await replaceStaleReports(code)
  }
  exitCode = code
  // A config may have left a timer or a socket open. The empty writes wait for a slow reader of the report.
  const exit = () => process.stdout.write('', () => process.stderr.write('', () => process.exit()))
  setTimeout(exit, GRACE_MS).unref()
}

/** Says what went wrong, and gives the exit code. Only a bug of ours shows a stack. */
function explain(error: unknown): number {
  if (error instanceof CommanderError) {
    if (error.exitCode === 0) return 0
    if (error.code !== 'commander.help') say(reword(error.message))
    return USAGE
  }
  if (
    error instanceof LoadFaultError ||
    error instanceof UsageError ||
    error instanceof NoCellsError ||
    error instanceof HarnessError
  ) {
    say(error.message)
    return error.exitCode
  }
  const isSystemError = error instanceof Error && 'syscall' in error
  say(`The harness failed. ${error instanceof Error && !isSystemError ? error.stack : error}`)
  return HARNESS_FAILED
}

function reword(message: string): string {
  const [cause = '', guess] = message.replace(/^error: /, '').split('\n')
  const sentence = `${cause.charAt(0).toUpperCase()}${cause.slice(1).replace(/\.$/, '')}.`
  return [sentence, guess?.replace(/^\((.*)\)$/, '$1'), 'Add --help to see the usage.'].filter(Boolean).join(' ')
}

/** A reader that has left, as `head` does, changes nothing. Any other failure means that a report was lost. */
function onOutputError(error: Error): void {
  if (codeOf(error) === 'EPIPE' || outputFailed) return
  // The streams of `exec` are its command's, and so is the exit code.
  if (process.argv[2] === 'exec') return
  outputFailed = true
  say(`Cannot write the output: ${error.message}`)
}

function say(message: string): void {
  print(`isomatrix: ${message}`)
}
