// What `exec` says of a command that does not end, or that fills its memory.
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { execa } from 'execa'
import { expect, test } from 'vitest'
import { SYSTEM } from '../../../harness/host/system.js'
import { noteLoops } from '../../../harness/trial/holders.js'
import { projectWith } from '../../support/addon-project.js'
import { fixture, project } from '../../support/cli.js'
import { exec, reader, startExec } from './support.js'

const JOBS = readFileSync(fixture('causes/pool-starved.cjs'), 'utf8').replace("'addon'", "'kit'")
const jobsWith = (addon) => projectWith(addon, { 'jobs.cjs': JOBS })
const RUN_JOBS = "require('./jobs.cjs')().then(() => process.exit())"

async function findingOf(cwd, flags, command, env = {}) {
  await exec(command, { cwd, flags: [...flags, '--reporter', 'json=report.json'], env: { VITEST: '', ...env } })
  return JSON.parse(readFileSync(join(cwd, 'report.json'), 'utf8')).findings[0]
}

/** Waits for `exec` to speak, and then presses Ctrl-C. Gives its lines. */
async function toldOf(cwd, command) {
  const { child, finished } = startExec(command, { cwd })
  await reader(child.stderr).until('Ctrl-C')
  child.kill('SIGINT')
  const { stderr, cell } = await finished
  expect(cell.outcome).toBe('skipped')
  return stderr.split('\n')
}

test('a starved pool is a finding whose setting cures it, and its twin passes', async () => {
  const command = ['node', '-e', RUN_JOBS]
  const { cause, culprit, fixes } = await findingOf(jobsWith('pool-starved'), ['--timeout', '4s'], command)
  expect([cause.code, cause.suspected, culprit.package]).toEqual(['pool-starved', false, 'fast'])
  expect(cause.evidence).toMatch(/^All 4 threads .* with 2 more requests queued/)
  expect(fixes[0]).toMatchObject({ kind: 'setting', env: { UV_THREADPOOL_SIZE: '8' } })
  const cured = await exec(command, { cwd: jobsWith('pool-starved'), env: fixes[0].env })
  const twin = await exec(command, { cwd: jobsWith('pool-starved-fixed') })
  expect([cured.cell.outcome, twin.cell.outcome]).toEqual(['passed', 'passed'])
})

test('a pool with a free thread, or with nothing queued, is not starved', async () => {
  const waiting = (calls) => [
    'node',
    '-e',
    `setInterval(() => {}, 99); for (let n = 0; n <= ${calls}; n++) require('kit').lock()`,
  ]
  const found = await Promise.all(
    [3, 4].map((calls) => findingOf(jobsWith('pool-starved'), ['--timeout', '4s'], waiting(calls))),
  )
  expect(found.map(({ cause, culprit }) => [cause, culprit.package])).toEqual(Array(2).fill([null, 'fast']))
})

const HOLDING = {
  'node_modules/kit/index.js': "exports.start = () => require('fast').start()",
  'node_modules/fast/index.js': `const { Worker } = require('node:worker_threads')
    exports.start = () => new Worker("require('node:worker_threads').parentPort.on('message', () => {})", { eval: true })`,
  'worker.spec.cjs': "it('starts', () => {\n  require('kit').start()\n})",
  'later.spec.cjs': "it('passes', () => {})",
  'server.cjs': `clearInterval(setInterval(() => {}, 100)); setInterval(() => {}, 200).unref()
    require('node:net').createServer().listen(0, '127.0.0.1')
    setInterval(() => {}, 300)
    ;(function poll() { setTimeout(poll, 400) })()`,
}

test("a worker that outlives the tests is the fault of the user's dependency, and --exit only hides it", async () => {
  const command = ['node', 'node_modules/mocha/bin/mocha.js', 'worker.spec.cjs', 'later.spec.cjs']
  const finding = await findingOf(projectWith('faults', HOLDING), ['--timeout', '8s'], command)
  expect(finding).toMatchObject({
    cause: { code: 'held-open', suspected: false },
    culprit: { package: 'kit' },
    callSite: { file: 'worker.spec.cjs', line: 2 },
    testFile: null,
  })
  expect(finding.cause.evidence).toContain('1 worker of fast 2.1.0 started at index.js:2 for kit 1.0.0')
  expect(finding.fixes.at(-1)).toMatchObject({ kind: 'setting', text: expect.stringMatching(/--exit.*only hides/) })
})

test("a message port is named, and a worker that was unref'd is not", async () => {
  const script = `new (require('node:worker_threads').Worker)("require('node:worker_threads').parentPort.on('message', () => {})", { eval: true }).unref()
    new MessageChannel().port1.on('message', () => {})`
  const finding = await findingOf(
    projectWith('faults', { 'port.cjs': script }),
    ['--timeout', '4s'],
    ['node', 'port.cjs'],
  )
  expect(finding.cause.evidence).toContain('kept alive by 1 message port opened at port.cjs:2.')
})

test('what holds a command is said once and again on Ctrl-C, but never of a watch mode, a prompt or a long sleep', async () => {
  const cwd = () => projectWith('faults', HOLDING)
  const quiet = ["fs.watch('.')", 'process.stdin.resume()', 'setTimeout(() => {}, 50_000)'].map((code) =>
    startExec(['node', '-e', `require('./server.cjs'); ${code}`], { cwd: cwd() }),
  )
  const [held, starved] = await Promise.all([
    toldOf(cwd(), ['node', 'server.cjs']),
    toldOf(jobsWith('pool-starved'), ['node', '-e', `setInterval(() => console.log('running'), 200); ${RUN_JOBS}`]),
    sleep(8000),
  ])
  expect([held.length, starved.length]).toEqual([2, 2])
  for (const line of held) {
    expect(line.match(/server\.cjs:\d/g).sort()).toEqual(['server.cjs:2', 'server.cjs:3', 'server.cjs:4'])
    expect(line).toMatch(/a server on port \d+ opened at server.cjs:2/)
  }
  for (const line of starved) expect(line).toMatch(/All 4 threads of Node's pool .* of fast, .*UV_THREADPOOL_SIZE=8/)
  for (const { child } of quiet) child.kill('SIGINT')
  const [watching, prompting, sleeping] = (await Promise.all(quiet.map(({ finished }) => finished))).map(
    (run) => run.stderr,
  )
  expect([watching, prompting]).toEqual(Array(2).fill('isomatrix: Interrupted by SIGINT.'))
  expect(sleeping).toMatch(/^isomatrix: Interrupted by SIGINT[^\n]*$/)
})

test('timers behave and print as they do without exec', async () => {
  const code = `const timer = setInterval(function tick() {}, 100)
    const show = () => console.log(util.inspect(timer).replace(/(Start|[aA]syncId\\w*\\)?\\]?|_symbol\\)?\\]?): \\d+/g, ''), process.getActiveResourcesInfo())
    show(); timer.unref(); show(); timer.ref(); clearInterval(timer); show()
    console.log(String(setTimeout), Object.getOwnPropertyNames(Error), Error.stackTraceLimit)`
  const [bare, watched] = await Promise.all([execa('node', ['-e', code]), exec(['node', '-e', code])])
  expect(watched.stdout).toBe(bare.stdout)
})

test.for([
  ['objects', 'kept.push(new Array(1e6).fill(1))', /^JavaScript's heap grew.*Addons loaded: fast\.$/, []],
  ['an addon', 'addon.grow()', /^Native memory grew.*Addons loaded: fast\.$/, ['fast']],
  [
    'WebAssembly',
    'kept.push(new Uint8Array(new WebAssembly.Memory({ initial: 200 }).buffer).fill(1))',
    /^Native/,
    ['fast'],
  ],
])('at the memory limit, it says what %s filled', async ([, grow, reason, suspects]) => {
  const code = `const addon = require('kit'), kept = []; setInterval(() => { ${grow} }, 20)`
  const { outcome, blame } = await findingOf(projectWith('faults', {}), ['--max-memory', '150M'], ['node', '-e', code])
  expect([outcome, blame.suspects.map((one) => one.package)]).toEqual(['out-of-memory', suspects])
  expect(blame.reason).toMatch(reason)
})

test('a loop that keeps waking is never read as having its timer but not its request', async ({ onTestFinished }) => {
  const fifo = join(project(), 'fifo')
  await execa('mkfifo', [fifo])
  const code = "fs.open(process.argv[1], () => {}); setInterval(() => {}, 2); console.log('ready')"
  const child = execa(process.execPath, ['-e', code, fifo], { reject: false })
  onTestFinished(() => void child.kill('SIGKILL'))
  await reader(child.stdout).until('ready')
  const facts = { waits: [{ pid: child.pid, tid: child.pid, kind: 'events' }], loops: new Map(), requests: new Map() }
  for (let read = 0; read < 200; await sleep(1)) {
    noteLoops(SYSTEM.inspector, facts)
    if (facts.loops.get(child.pid).length === 0) continue
    expect(facts.requests.get(child.pid)).toBe(1)
    read++
  }
})
