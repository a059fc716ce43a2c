// The fault fixtures on Bun and Deno.
import { execa } from 'execa'
import { describe, expect, test } from 'vitest'
import { isomatrixJson } from '../support/cli.js'
import { fault, SMALL, sandbox } from '../support/containment.js'
import { BUN, RUNTIMES, saying } from './support.js'

const crashed = (signal, more = {}) => ({ outcome: 'crashed', signal, phase: 'call', ...more })
const inAddon = (name) => ({
  stacks: [expect.objectContaining({ frames: expect.arrayContaining([saying(`^faults.node!${name}`)]) })],
})

describe.each(RUNTIMES)('on $name', (runtime) => {
  const isBun = runtime === BUN

  async function expectOutcomes(wanted, modes, flags = []) {
    const box = sandbox()
    const files = Object.keys(wanted).map(fault)
    const args = ['run', ...files, runtime.flag, `--mode=${modes}`, ...SMALL, '--workers=1', '--jobs=8', ...flags]
    const { cells } = await isomatrixJson(args, { env: box.env })
    for (const mode of modes)
      for (const [name, facts] of Object.entries(wanted))
        expect.soft(cells[`default/${mode}/${name}`], `${mode}/${name}`).toMatchObject(facts)
    expect(box.processes()).toEqual([])
    expect(box.files()).toEqual([])
  }

  test('crashes and early exits', async () => {
    const wanted = {
      segfault: crashed('SIGSEGV', inAddon('write_to_nowhere')),
      'thread-segfault': crashed('SIGSEGV', { message: saying(/native thread/) }),
      abort: crashed('SIGABRT', inAddon('abortNow')),
      // Deno's own handler turns an overflow into an abort.
      'stack-overflow': crashed(isBun ? 'SIGSEGV' : 'SIGABRT', {
        ...inAddon('recurse'),
        message: saying(/stack overflow/),
      }),
      panic: crashed('SIGABRT', { stderr: saying(/the fixture gives up/) }),
      'exit-segfault': isBun ? { outcome: 'passed' } : crashed('SIGSEGV', { phase: 'exit' }),
      'process-exit': { outcome: 'exited', exitCode: 0, phase: 'call' },
      'native-exit': { outcome: 'exited', exitCode: 0, phase: 'call' },
      'unhandled-rejection': { outcome: 'failed', message: saying(/nobody is listening/) },
      garbage: { outcome: 'failed', message: saying(/result channel/) },
    }
    await expectOutcomes(wanted, ['serial', 'threads', 'fork'])
  })

  test('hangs, and what outlives the calls', async () => {
    const timedOut = { outcome: 'timed-out', phase: 'call' }
    const wanted = {
      'native-deadlock': { ...timedOut, message: saying(/waiting on a lock/) },
      'atomics-wait': timedOut,
      'never-settles': timedOut,
      'js-loop': timedOut,
      spin: timedOut,
      sigstop: { outcome: 'timed-out', message: saying(/stopped by a signal/) },
      'exit-deadlock': { outcome: isBun ? 'passed' : 'lingered' },
      'open-handle': { outcome: 'lingered' },
      grandchild: { outcome: 'leaked', message: saying(/sleep/) },
    }
    await expectOutcomes(wanted, ['serial', 'threads'], ['--idle-timeout=1500ms'])
  })

  test('memory past --max-memory, and a flood of output', async () => {
    const over = { outcome: 'out-of-memory', message: saying(/limit of 400 MiB/) }
    const wanted = { 'native-growth': over, 'heap-growth': over, 'flood-text': { stdout: saying(/bytes cut/) } }
    await expectOutcomes(wanted, ['serial'], ['--max-memory=400M'])
  })
})

test("Bun runs none of C's exit handlers, so the faults in them do not strike without isomatrix either", async () => {
  for (const name of ['exit-segfault', 'exit-deadlock']) {
    const script = `require(${JSON.stringify(fault(name))})()`
    expect((await execa(BUN.path, ['--no-install', '-e', script], { timeout: 60_000 })).exitCode).toBe(0)
  }
})
