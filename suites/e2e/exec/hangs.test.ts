// Which hangs of a command are proven, what is said of the others, and which waits are no hang.
import { setTimeout as sleep } from 'node:timers/promises'
import { execa } from 'execa'
import { expect, onTestFinished, test } from 'vitest'
import { SYSTEM } from '../../../harness/host/system.js'
import { stillWaiting } from '../../../harness/verdict/command-deadlock.js'
import { runCommand } from '../../support/addon-project.js'
import { fixture, project } from '../../support/cli.js'
import { FAULTS, node, reader, startExec } from './support.js'

const TIMER = 'setInterval(() => {}, 50)'
const PARK = 'Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0)'
const inChild = (code) => `child_process.spawn('node', ['-e', ${JSON.stringify(code)}])`
const inWorker = (code) => `new worker_threads.Worker(${JSON.stringify(code)}, { eval: true })`

test.for([
  ['a child, while the runner has a timer', `${TIMER}; ${inChild(`${FAULTS}.deadlock()`)}`, 'the main thread'],
  ['a worker, while its process has a timer', `${TIMER}; ${inWorker(`${FAULTS}.deadlock()`)}`, 'worker 1'],
  ['a child, while the runner is busy', `${inChild(`${FAULTS}.deadlock()`)}; for (;;);`, 'the main thread'],
  ['a child that is exiting', `${TIMER}; ${inChild(`${FAULTS}.deadlockAtExit()`)}`, 'the main thread'],
])('a deadlock in %s is reported with no timeout', async ([, code, thread]) => {
  const { exitCode, cell } = await node(code)
  expect([exitCode, cell.outcome]).toEqual([1, 'deadlocked'])
  expect(cell.message).toMatch(new RegExp(`${thread} of .* was waiting on a lock in faults.node`))
  expect(cell.stacks.flatMap(({ frames }) => frames).join()).toContain('lock_twice')
})

test('a program that waits for a signal is told of, and left to get it', async () => {
  const code = `process.on('SIGUSR2', () => process.exit(0)); console.log(process.pid + '!')
    new MessageChannel().port1.on('message', () => {})`
  // Without the flag, V8 has a timer of its own for the first seconds.
  const { child, finished } = startExec(['bash', '-c', 'trap : EXIT; node --no-memory-reducer -e "$CODE" | cat'], {
    env: { CODE: code },
  })
  const [stdout, stderr] = [reader(child.stdout), reader(child.stderr)]
  await stdout.until('!')
  await stderr.until('It may be waiting for a signal')
  process.kill(Number.parseInt(stdout.text(), 10), 'SIGUSR2')
  const { exitCode, cell } = await finished
  expect([exitCode, cell.outcome]).toEqual([0, 'passed'])
})

test("a config's command, which no user signals, is stuck if its processes wait only for one another", async () => {
  const argv = ['bash', '-c', 'trap : EXIT; node -e "$CODE" | cat']
  const { cell } = await runCommand(project(), argv, { env: { CODE: inChild(PARK) } })
  expect(cell.outcome).toBe('deadlocked')
})

test('a thread that was woken for its stack counts as stuck only once it is back in the same wait', () => {
  const waiting = { pid: 1, tid: 2, kind: 'lock', stuck: true, lock: '64', awaits: 2 }
  const later = (change) => stillWaiting({ kind: 'locks', threads: [waiting] }, [{ ...waiting, ...change }])
  expect(later({ switches: 'more' })).toEqual([{ ...waiting, switches: 'more' }])
  const changes = [{ kind: 'running', stuck: false }, { lock: '128' }, { awaits: 3 }, { tid: 3 }]
  expect(changes.map(later)).toEqual([null, null, null, null])
})

test('a worker that waits in an addon for the idle main thread is stuck, unless a signal can wake that', async () => {
  const addon = `require(${JSON.stringify(fixture('build/teardown-deadlock.node'))})`
  const start = (code) =>
    startExec(['node', '--no-memory-reducer', '-e', `${addon}.begin(); ${code}; ${inWorker(`${addon}.begin()`)}`])
  const stuck = start('')
  const listening = start(`process.on('SIGUSR2', ${addon}.commit); console.log(process.pid)`)
  const [stdout, stderr] = [reader(listening.child.stdout), reader(listening.child.stderr)]
  await stderr.until('It may be waiting for a signal')
  process.kill(Number(stdout.text()), 'SIGUSR2')
  const runs = await Promise.all([stuck.finished, listening.finished])
  expect(runs.map(({ cell }) => cell.outcome)).toEqual(['deadlocked', 'passed'])
})

test.for([
  ["process.on('SIGTERM', () => {})", true],
  ["child_process.spawn('true')", false],
])('after %s, that a process listens for signals is %s', async ([code, listens]) => {
  const child = execa('node', ['-e', `${code}; process.stdin.resume(); console.log('ready')`], { reject: false })
  onTestFinished(() => void child.kill('SIGKILL'))
  await reader(child.stdout).until('ready')
  const { threadsOf, listensForSignals } = SYSTEM.inspector
  const answer = () => {
    const look = () => threadsOf({ pids: [child.pid], channels: new Set(), folder: '' })[0]
    const before = look()
    const found = listensForSignals(before)
    return before.kind === 'events' && look().switches === before.switches ? found : 'not idle'
  }
  await expect.poll(answer, { timeout: 30_000 }).toBe(listens)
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
  expect(server.stderr).toMatch(/^isomatrix: Interrupted by SIGINT after .* held open by a server on port \d+\.$/m)
})
