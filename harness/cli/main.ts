#!/usr/bin/env node
import { CommanderError } from 'commander'
import { codeOf, HarnessError, NoCellsError, UsageError } from '../model/errors.js'
import { createProgram } from './program.js'

const USAGE = 2
const HARNESS_FAILED = 4

for (const stream of [process.stdout, process.stderr]) stream.on('error', onOutputError)
// Node's own code for an uncaught error is 1, which would blame the code under test.
process.on('uncaughtException', (error) => process.exit(explain(error)))

let exitCode = HARNESS_FAILED
let outputFailed = false
process.on('exit', (code) => {
  if (code === 0 || code === 1) process.exitCode = outputFailed ? HARNESS_FAILED : exitCode
})

createProgram((code) => {
  exitCode = code
})
  .parseAsync()
  .catch((error: unknown) => {
    exitCode = explain(error)
  })

/** Says what went wrong, and gives the exit code. Only a bug of ours shows a stack. */
function explain(error: unknown): number {
  if (error instanceof CommanderError) {
    if (error.exitCode === 0) return 0
    if (error.code !== 'commander.help') say(reword(error.message))
    return USAGE
  }
  if (error instanceof UsageError || error instanceof NoCellsError || error instanceof HarnessError) {
    say(error.message)
    return error.exitCode
  }
  say(`The harness failed. ${error instanceof Error ? error.stack : error}`)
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
  outputFailed = true
  say(`Cannot write the output: ${error.message}`)
}

function say(message: string): void {
  process.stderr.write(`isomatrix: ${message}\n`)
}
