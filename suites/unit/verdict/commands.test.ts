// Real commands, run by the supervisor with no workload channel, and judged by their processes.
import { existsSync, realpathSync } from 'node:fs'
import { afterAll, expect, test } from 'vitest'
import { openHost } from '../../../harness/host/open.js'
import { supervise } from '../../../harness/trial/supervisor/supervise.js'
import { commandFaults } from '../../../harness/verdict/command.js'
import { ProcessFacts } from '../../../harness/verdict/process-facts.js'
import { project } from '../../support/cli.js'
import { matching } from './observed.js'

const host = openHost()
afterAll(() => host.close())

const LIMITS = { timeoutMs: 60_000, idleTimeoutMs: null, maxMemoryBytes: null, coreDumps: false }
async function run(argv, { cwd = '/', ...changes } = {}) {
  const [folder, facts, limits] = [project(), new ProcessFacts(), { ...LIMITS, ...changes }]
  const env = { PATH: process.env.PATH, WORD: 'kite' }
  const launch = { argv, cwd, env, folder: null, coreDumps: false, fixedAddresses: false }
  await supervise(host, { launch, folder, limits }, facts)
  return { facts, faults: commandFaults(limits, facts) }
}
const shell = (script, options) => run(['/bin/sh', '-c', script], options)
const brief = ({ faults }) => faults.map(({ outcome, message }) => `${outcome}: ${message}`)

test('a command that exits cleanly passes, in its folder and with its environment', async () => {
  const cwd = realpathSync(project())
  const { facts, faults } = await shell('pwd; echo $WORD >&2', { cwd })
  expect([faults, facts.stdout, facts.stderr]).toEqual([[], `${cwd}\n`, 'kite\n'])
})

test.for([
  ['an exit code', 'exit 3', [/^exited: The command exited with code 3$/]],
  ['a crash', 'kill -SEGV $$', [/^crashed: SIGSEGV in the command$/]],
  [
    "a child's crash behind exit code 0",
    `sh -c 'kill -SEGV $$'; exit 0`,
    [/^crashed: SIGSEGV in a process that the c/],
  ],
  ['a child that it ends on purpose', 'sleep 600 & kill -KILL $!; wait; exit 0', []],
])('judges %s', async ([, script, faults]) => {
  expect(brief(await shell(script))).toEqual(matching(faults))
})

test('a command is killed at its timeout', async () => {
  const result = await shell('exec sleep 600', { timeoutMs: 300 })
  expect(brief(result)).toEqual(['timed-out: Killed at the timeout of 300 ms'])
  expect(existsSync(`/proc/${result.facts.mainPid}`)).toBe(false)
})

test('a process that a command leaves behind is no fault, and is ended', async () => {
  const result = await shell('sleep 600 & echo $!')
  expect(brief(result)).toEqual([])
  expect(existsSync(`/proc/${Number(result.facts.stdout)}`)).toBe(false)
})

test('a command that does not exist, or whose exit was not seen, does not pass', async () => {
  expect(brief(await run(['/no/such/program']))).toEqual(['exited: The command exited with code 127'])
  expect(commandFaults(LIMITS, new ProcessFacts())).toMatchObject([{ outcome: 'harness-error' }])
})
