// What the interrupting modes blame on the workload, and which of their trials a bound rests on.
import { expect, test } from 'vitest'
import { isomatrixJson, project } from '../../../support/cli.js'

async function run(files, modes, flags = []) {
  const args = ['run', '*.cjs', '--mode', modes, '--workers', '1', '--no-compare', ...flags]
  const { result } = await isomatrixJson(args, { cwd: project(files) })
  return result.cells
}

const byWorkload = (cells) => Object.fromEntries(cells.map(({ workload, outcome }) => [workload, outcome]))
const handling = (body, call = '() => 1') =>
  `process.on('uncaughtException', (error) => { ${body} }); module.exports = ${call}`

test("worker-throw's own error is not blamed on the handler that gets it", async () => {
  const files = {
    'exits.cjs': handling('process.exit(1)'),
    'exits-later.cjs': handling('setTimeout(() => process.exit(1), 5)'),
    'rethrows.cjs': handling('throw error'),
    'wraps.cjs': handling('throw new Error("fatal", { cause: error })'),
    'swallows.cjs': handling('process.exitCode = 1'),
    'captures.cjs': 'process.setUncaughtExceptionCaptureCallback(() => process.exit(2)); module.exports = () => 1',
  }
  expect((await run(files, 'worker-throw')).map(({ outcome }) => outcome)).toEqual(Array(6).fill('passed'))
})

test("in worker-throw, the workload's own error, exit or crash is still a fault", async () => {
  const throwsLater = '() => new Promise(() => setImmediate(() => { throw new Error("mine") }))'
  const files = {
    'throws.cjs': `module.exports = ${throwsLater}`,
    'handles.cjs': handling('process.exit(1)', throwsLater),
    'rethrows.cjs': handling('throw error', throwsLater),
    'exits.cjs': handling('', '() => process.exit(1)'),
    'crashes.cjs': handling('process.kill(process.pid, "SIGABRT"); for (;;);'),
  }
  expect(byWorkload(await run(files, 'worker-throw'))).toEqual({
    throws: 'failed',
    handles: 'exited',
    rethrows: 'exited',
    exits: 'exited',
    crashes: 'crashed',
  })
})

test('stops that meet a call in flight give a bound', async () => {
  // The second call never ends.
  const source = `let calls = 0
    module.exports = () => calls++ === 0 || new Promise(() => setInterval(() => {}, 1000))`
  const cells = await run({ 'w.cjs': source }, 'terminate,exit-busy,worker-throw', ['--repeat', '3'])
  // A stop may still come in the instant between the two calls.
  for (const { trials, outcome } of cells) {
    expect(outcome).toBe('passed')
    expect(trials.bound).toBeCloseTo(1 - 0.05 ** (1 / (3 - (trials.betweenCalls ?? 0))))
  }
})

test('stops between calls pass at once, give no bound, and say so', async () => {
  // The worker blocks after its first call and before its second.
  const blocks = `module.exports = () => { setImmediate(() => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0)) }`
  const cells = [
    ...(await run({ 'w.cjs': blocks }, 'terminate,exit-busy', ['--repeat', '2'])),
    ...(await run({ 'w.cjs': 'module.exports = () => 1' }, 'worker-throw', ['--repeat', '2'])),
  ]
  expect(cells).toMatchObject(
    Array(3).fill({
      outcome: 'passed',
      trials: { total: 2, betweenCalls: 2, bound: null },
      notices: [expect.stringContaining('No stop met a call in flight')],
    }),
  )
})
