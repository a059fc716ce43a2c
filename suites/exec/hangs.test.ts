// Which hangs of a command are proven, what is said of the others, and which waits are no hang.
import { setTimeout as sleep } from 'node:timers/promises'
import { expect, test } from 'vitest'
import { exec, FAULTS, node, reader, startExec } from './support.js'

const TIMER = 'setInterval(() => {}, 50)'
const PARK = 'Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0)'
const inChild = (code) => `child_process.spawn('node', ['-e', ${JSON.stringify(code)}])`
const inWorker = (code) => `new worker_threads.Worker(${JSON.stringify(code)}, { eval: true })`

test.for([
  ['a child, while the runner has a timer', `${TIMER}; ${inChild(`${FAULTS}.deadlock()`)}`, 'the main thread'],
  ['a worker, while its process has a timer', `${TIMER}; ${inWorker(`${FAULTS}.deadlock()`)}`, 'worker 1'],
  ['a child that is exiting', `${TIMER}; ${inChild(`${FAULTS}.deadlockAtExit()`)}`, 'the main thread'],
])('a deadlock in %s is reported with no timeout', async ([, code, thread]) => {
  const { exitCode, cell } = await node(code)
  expect([exitCode, cell.outcome]).toEqual([1, 'deadlocked'])
  expect(cell.message).toMatch(new RegExp(`${thread} of .* was waiting on a lock in faults.node`))
  expect(cell.stacks.flatMap(({ frames }) => frames).join()).toContain('lock_twice')
})

test('processes that wait only for one another are stuck, even under a shell that traps signals', async () => {
  const { cell } = await exec(['bash', '-c', 'trap : EXIT; node -e "$CODE" | cat'], { env: { CODE: inChild(PARK) } })
  expect(cell.outcome).toBe('deadlocked')
})

test('a parked child, a server, a watcher and a prompt are not deadlocked, and the timeout says what they wait for', async () => {
  const waiting = (code) => node(`${code}; ${inChild(PARK)}.unref()`, { flags: ['--timeout', '5s'] })
  const idle = (code) => node(code, { flags: ['--timeout', '5s'] })
  const runs = await Promise.all([
    waiting(TIMER),
    idle("net.createServer().listen(0, '127.0.0.1')"),
    idle("fs.watch('.')"),
    idle('process.stdin.resume()'),
  ])
  expect(runs.map(({ exitCode, cell }) => `${exitCode} ${cell.outcome} ${cell.message}`)).toEqual(
    ['waiting on a lock', 'a server on port \\d+', 'a file watcher', 'its standard input'].map((end) =>
      expect.stringMatching(new RegExp(`^1 timed-out Killed at the timeout of 5 s: .* ${end}$`)),
    ),
  )
})

test('an interrupt after a long silence names what the command was waiting for', async () => {
  const interrupted = async (code) => {
    const { child, finished } = startExec(['node', '-e', `fs.writeSync(1, 'ready'); ${code}`])
    await reader(child.stdout).until('ready')
    await sleep(8000)
    child.kill('SIGINT')
    return finished
  }
  const [stuck, server] = await Promise.all([
    interrupted(`${FAULTS}.sleepForEver()`),
    interrupted("net.createServer().listen(0, '127.0.0.1'); process.on('SIGINT', () => process.exit(0))"),
  ])
  expect([stuck.exitCode, stuck.cell.outcome]).toEqual([1, 'timed-out'])
  expect(stuck.cell.message).toMatch(/^Interrupted by SIGINT after \d+ s without progress: .* in faults.node$/)
  expect([server.exitCode, server.cell.outcome]).toEqual([0, 'skipped'])
  expect(server.stderr).toMatch(/^isomatrix: Interrupted by SIGINT after .* held open by a server on port \d+\.$/)
})
