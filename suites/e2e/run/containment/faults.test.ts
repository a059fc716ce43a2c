import { expect, test } from 'vitest'
import { isomatrixJson } from '../../../support/cli.js'
import { fault, HEALTHY, peakMemoryEnv, SMALL, sandbox } from '../../../support/containment.js'

const MODES = ['serial', 'threads', 'fork']
const saying = (pattern) => expect.stringMatching(pattern)
const crashed = (signal, more = {}) => ({ outcome: 'crashed', signal, phase: 'call', ...more })
const ending = saying(/^(teardown|exit)$/)

/** Runs the faults beside a healthy workload, and checks each outcome and that nothing is left. */
async function expectOutcomes(wanted, flags = [], env = {}) {
  const box = sandbox()
  const files = [...Object.keys(wanted).map(fault), HEALTHY]
  const run = await isomatrixJson(['run', ...files, '--mode', MODES.join(), ...SMALL, '--jobs', '4', ...flags], {
    env: { ...box.env, ...env },
  })
  for (const mode of MODES) {
    for (const [name, facts] of Object.entries({ ...wanted, healthy: { outcome: 'passed' } })) {
      expect
        .soft(run.cells[`default/${mode}/${name}`], `${mode}/${name}`)
        .toMatchObject({ ok: facts.outcome === 'passed', ...facts })
    }
  }
  expect(box.processes()).toEqual([])
  expect(box.files()).toEqual([])
  return run
}

test('crashes and early exits', async () => {
  const { exitCode } = await expectOutcomes({
    segfault: crashed('SIGSEGV', { worker: expect.any(Number) }),
    'thread-segfault': crashed('SIGSEGV', { message: saying(/native thread/) }),
    abort: crashed('SIGABRT'),
    'stack-overflow': crashed('SIGSEGV', { message: saying(/stack overflow/) }),
    panic: crashed('SIGABRT', { stderr: saying(/the fixture gives up/) }),
    'exit-segfault': crashed('SIGSEGV', { phase: ending }),
    'process-exit': { outcome: 'exited', exitCode: 0, phase: 'call' },
    'native-exit': { outcome: 'exited', exitCode: 0, phase: 'call' },
    'unhandled-rejection': { outcome: 'failed', phase: 'call', message: saying(/nobody is listening/) },
    garbage: { outcome: 'failed', message: saying(/result channel/) },
  })
  expect(exitCode).toBe(1)
})

test('deadlocks are reported without waiting for the timeout', async () => {
  const wanted = {
    'native-deadlock': { outcome: 'deadlocked', phase: 'call', message: saying(/lock/) },
    'atomics-wait': { outcome: 'deadlocked', phase: 'call' },
    'never-settles': { outcome: 'deadlocked', phase: 'call', message: saying(/promise/) },
    'exit-deadlock': { outcome: 'deadlocked', phase: ending },
  }
  await expectOutcomes(wanted, ['--timeout', '1h'])
})

test('work that never ends', async () => {
  const wanted = {
    'js-loop': { outcome: 'timed-out', phase: 'call' },
    spin: { outcome: 'timed-out', phase: 'call' },
    sigstop: { outcome: 'timed-out', message: saying(/stopped by a signal/) },
  }
  await expectOutcomes(wanted, ['--idle-timeout', '1500ms'])
})

test('what outlives the calls', async () => {
  await expectOutcomes({
    'open-handle': { outcome: 'lingered', phase: ending, message: saying(/held open by: Timeout\./) },
    grandchild: { outcome: 'leaked', message: saying(/sleep/) },
  })
})

test('native memory past --max-memory', async () => {
  await expectOutcomes({ 'native-growth': { outcome: 'out-of-memory', message: saying(/limit of 400 MiB/) } }, [
    '--max-memory',
    '400M',
  ])
})

test("V8's heap limit", async () => {
  const wanted = { 'heap-growth': { outcome: 'out-of-memory', phase: 'call', message: saying(/heap limit/) } }
  await expectOutcomes(wanted, [], { NODE_OPTIONS: '--max-old-space-size=64' })
})

test('200 MB of output is cut to its ends, and the runner stays under 200 MB', async () => {
  const flood = { outcome: 'passed', stdout: saying(/\n\[… 199934464 bytes cut …\]\n/) }
  const { stderr } = await expectOutcomes({ 'flood-text': flood, 'flood-nul': flood }, [], peakMemoryEnv())
  expect(Number(stderr.split('\n').at(-1))).toBeLessThan(200_000)
})
