// Endings that look normal from outside.
import { expect, test } from 'vitest'
import { exec, FAULTS, node } from './support.js'

const inChild = (code) => exec(['sh', '-c', 'node -e "$CODE"; true'], { env: { CODE: code } })

test.for([
  ['the command', node, 'segfault'],
  ["a child's native thread", inChild, 'segfaultOnThread'],
])('a segfault in %s is a fault though its handler exits', async ([, run, call]) => {
  const { exitCode, cell } = await run(`${FAULTS}.exitOnSegfault(); ${FAULTS}.${call}()`)
  expect([exitCode, cell.outcome, cell.signal, cell.faults.length]).toEqual([1, 'crashed', 'SIGSEGV', 1])
  expect(cell.message).toContain('A signal handler then exited with code 0')
  expect(cell.stacks[0].frames[0]).toContain('write_to_nowhere')
})

test('an addon that exits in the middle of a script is blamed', async () => {
  const { exitCode, cell, stderr } = await inChild(`${FAULTS}.exitNow()`)
  expect([exitCode, cell.outcome, cell.blame.on]).toEqual([1, 'crashed', 'package'])
  expect(cell.faults.map(({ signature }) => signature)).toEqual([expect.stringMatching(/^exit .*!exitNow$/)])
  expect(stderr).toContain('An addon called exit(0)')
})

test('an exit on a native thread makes the addon a suspect', async () => {
  const { exitCode, cell } = await node(`${FAULTS}.exitOnThread()`)
  expect([exitCode, cell.message]).toEqual([1, expect.stringContaining('A native thread called exit(0)')])
  expect(cell.blame.suspects.map(({ binary }) => binary)).toEqual([expect.stringContaining('faults.node')])
})

test.for([
  ['a segfault that was survived', `${FAULTS}.probe(); process.exit(7)`, 7],
  ["an addon's exit once the script has ended", `process.on('exit', () => ${FAULTS}.exitNow())`, 0],
])('%s is no fault', async ([, code, status]) => {
  const { exitCode, stderr } = await node(code)
  expect([exitCode, stderr]).toEqual([status, expect.stringContaining('No crash or hang seen')])
})

test('a worker that ran out of heap, and a process that was killed, each get a line', async () => {
  const { exitCode, cell } = await inChild(`
    const options = { eval: true, resourceLimits: { maxOldGenerationSizeMb: 8 } }
    new worker_threads.Worker('for (const all = []; ; ) all.push({})', options)
      .on('error', () => process.kill(process.pid, 'SIGKILL'))`)
  expect([exitCode, cell.codedNotices.map(({ code }) => code)]).toEqual([0, ['worker-out-of-heap', 'killed']])
})
