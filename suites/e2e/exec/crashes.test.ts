// The causes that say how a thread crashed, and the user's line, on real crashes whose output `exec` never sees.
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { execa } from 'execa'
import { expect, test } from 'vitest'
import { projectWith } from '../../support/addon-project.js'
import { fixture, isomatrix } from '../../support/cli.js'

/** The line of a fixture's source that holds this text. */
const lineOf = (source, text) =>
  `${source}:${
    readFileSync(fixture(`addons/${source}`), 'utf8')
      .split('\n')
      .findIndex((line) => line.includes(text)) + 1
  }`

const calling = (call) => ({ 'main.cjs': `const kit = require('kit')\n\n${call}\n` })

async function run(cwd, args = ['exec', '--', 'node', 'main.cjs']) {
  const file = join(cwd, 'report.json')
  const [command, ...rest] = args
  const ended = await isomatrix([command, '--reporter', `json=${file}`, ...rest], { cwd, env: { VITEST: '' } })
  const { findings } = JSON.parse(readFileSync(file, 'utf8'))
  return { ...ended, findings, finding: findings[0] }
}

async function stripped(cwd) {
  await execa('strip', [join(cwd, 'node_modules/blob/a.node')])
  return cwd
}

const CRASHES = [
  ['kit.width(1)', 'null-pointer', /the address 0x4, through a null pointer/],
  ['kit.widthLater(1)', 'null-pointer', /in async work/],
  ['kit.widthOnThread(1)', 'null-pointer', /in async work/],
  ['kit.asserts(1)', 'panic', new RegExp(`${lineOf('bad-input.cc', 'assert(')}: "input == 0 && `)],
  ['kit.throws(1)', 'panic', /C\+\+ exception: "std::out_of_range: no such row"/],
  ['kit.nests(1e8)', 'stack-overflow', /of the main thread .* in a recursion/],
  ...(process.arch === 'x64' ? [['kit.vectorises(1)', 'unsupported-cpu', /vprotb, which needs XOP/]] : []),
]

test.for(CRASHES)('%s in a stripped addon is a %s', async ([call, code, evidence]) => {
  const { findings } = await run(await stripped(projectWith('bad-input', calling(call))))
  expect(findings).toMatchObject([
    {
      cause: { code, suspected: false, evidence: expect.stringMatching(evidence) },
      culprit: { package: 'fast' },
      callSite: { file: 'main.cjs', line: 3 },
    },
  ])
})

test('the fixed twins, and good input, give no finding', async () => {
  const calls = [...CRASHES.map(([call]) => call), 'kit.hooks(1)', 'kit.failsAtExit(1)']
  for (const [addon, code] of [
    ['bad-input-fixed', calls.map((call) => `require('assert').throws(() => ${call}, /bad input/)`).join('\n')],
    ['bad-input', calls.map((call) => call.replace(/\(.*/, '(0)')).join('\n')],
    ['panic-fixed', 'kit()'],
  ])
    expect(await run(projectWith(addon, calling(code))), addon).toMatchObject({ exitCode: 0, findings: [] })
})

test("a stripped Rust addon's panic is quoted, and still reaches stderr", async () => {
  const { finding, stderr } = await run(await stripped(projectWith('panic', calling('kit()'))))
  expect(finding.cause.code).toBe('panic')
  expect(finding.cause.evidence).toContain(`${lineOf('panic.rs', '    panic!(')}: "the fixture gives up"`)
  expect(stderr).toMatch(/panicked at .*\nthe fixture gives up\n/)
})

test('check gives the same explanation and line', async () => {
  const cwd = projectWith('bad-input', {
    'calls.cjs': "const kit = require('kit')\nmodule.exports = () => kit.widthLater(1)",
  })
  const flags = ['--mode', 'serial', '--workload', 'calls', '--repeat', '1', '--workers', '1']
  const { findings } = await run(cwd, ['check', 'kit', 'calls.cjs', ...flags])
  expect(findings).toMatchObject([{ cause: { code: 'null-pointer' }, callSite: { file: 'calls.cjs', line: 2 } }])
})

test('a deliberate trap is no unsupported instruction', async () => {
  const { finding } = await run(projectWith('bad-input', calling('kit.traps(1)')))
  expect(finding).toMatchObject({ outcome: 'crashed', cause: null })
})

test("a worker's overflow is answered with stackSizeMb, which cures it", async () => {
  const worker = (options) =>
    calling(`new (require('worker_threads').Worker)("require('kit').nests(10000)", { eval: true, ${options} })`)
  const { finding } = await run(projectWith('bad-input', worker('')))
  expect(finding.cause.code).toBe('stack-overflow')
  const [advised] = /resourceLimits: \{ stackSizeMb: \d+ \}/.exec(finding.fixes[0].text)
  expect(await run(projectWith('bad-input', worker(advised)))).toMatchObject({ exitCode: 0 })
})

test('a stack that runs out inside malloc is no damaged heap', async () => {
  const { finding } = await run(projectWith('bad-input', calling('kit.nestsNodes(1e8)')))
  expect(finding.example.stacks[0].nativeFrames[0].origin).toBe('system')
  expect(finding).toMatchObject({ signature: 'stack-overflow fast', culprit: { package: 'fast' } })
})

test('a crash at exit is said as such', async () => {
  const { finding } = await run(projectWith('bad-input', calling('kit.failsAtExit(1)')))
  expect(finding.culprit.package).toBe('fast')
  expect(finding.cause.evidence).toContain('crashed at exit, in a static destructor or an exit handler')
})

test("a frame shows the addon's own line, and not that of the header inlined there", async () => {
  const { finding } = await run(projectWith('inlined-null', calling('kit()')))
  expect(finding.example.stacks[0].nativeFrames[0].source).toBe(lineOf('inlined-null.cc', 'kept->Length()'))
})

test("Node's failed assertion does not convict the addon that called it", async () => {
  const { finding } = await run(projectWith('bad-input', calling('kit.hooks(1)')))
  expect(finding).toMatchObject({
    culprit: null,
    blame: { on: 'unknown', suspects: [{ package: 'fast' }] },
    cause: { code: 'runtime-bug', suspected: true, evidence: expect.stringContaining('insertion_info.second') },
  })
})

// A Node that is too old for the preload notes nothing either.
test.for(['', 'off'])('with no addon loaded, Node alone is blamed (ISOMATRIX_NOTES=%s)', async (notes) => {
  const cwd = projectWith('bad-input', { 'main.cjs': "new (process.binding('tcp_wrap').TCP)(99)" })
  const { finding } = await run(cwd, [
    'exec',
    '--',
    'env',
    ...(notes ? [`ISOMATRIX_NOTES=${notes}`] : []),
    'node',
    'main.cjs',
  ])
  expect(finding).toMatchObject({
    blame: { on: 'runtime', suspects: [] },
    cause: {
      code: 'runtime-bug',
      suspected: false,
      evidence: expect.stringMatching(/tcp_wrap\.cc:\d+: .*Unreachable/),
    },
    fixes: [{ kind: 'runtime' }],
  })
})

test('of many calls in flight, the one that crashed is named', async () => {
  const good = 'for (let count = 0; count < 20; count++) kit.widthLater(0)'
  const { finding } = await run(projectWith('bad-input', calling(`${good}\nkit.widthLater(1)\n${good}`)))
  expect(finding.callSite).toEqual({ file: 'main.cjs', line: 4 })
})

test('a call that comes a moment after a fast loop has its line', async () => {
  const loop = 'Promise.all(Array.from({ length: 50_000 }, () => kit.widthLater(0)))'
  const { finding } = await run(
    projectWith('bad-input', calling(`${loop}.then(() => setTimeout(() =>\nkit.widthLater(1), 20))`)),
  )
  expect(finding.callSite).toEqual({ file: 'main.cjs', line: 4 })
})

test('work that goes straight to libuv has its line, unless a garbage collection queued it', async () => {
  const found = async (addon, call) =>
    (await run(projectWith(addon, calling(call)), ['exec', '--', 'node', '--expose-gc', 'main.cjs'])).findings
  const [later, collected] = ['kit.readLater(0)\nkit.readLater(1)', 'kit.readWhenCollected(1), gc()']
  const crash = { culprit: { package: 'fast' }, cause: { code: 'null-pointer' } }
  expect(await found('libuv-work', later)).toMatchObject([{ ...crash, callSite: { file: 'main.cjs', line: 4 } }])
  expect(await found('libuv-work', collected)).toMatchObject([{ ...crash, callSite: null }])
  expect(await found('libuv-work-fixed', `${later}\n${collected}`)).toEqual([])
})

// Both runners move these lines: they drop the blank ones, and add their own.
test.for([
  ['jest', 'a.test.js', 'width', "const kit = require('kit')", ['jest/bin/jest.js', '--no-cache']],
  ['vitest', 'a.test.ts', 'widthLater', "import kit from 'kit'", ['vitest/vitest.mjs', 'run', '--globals']],
])("the line is the test's own under %s's transform", async ([, file, name, load, [program, ...flags]]) => {
  const source = `${load}\n\n\n\ntest('good', () => kit.${name}(0)); test('fine', () => {})\n\n\ntest('bad', () => kit.${name}(1))\n`
  const cwd = projectWith('bad-input', { [file]: source })
  const { finding } = await run(cwd, ['exec', '--', 'node', `node_modules/${program}`, ...flags])
  expect(finding).toMatchObject({ testFile: file, callSite: { file, line: 8 } })
})
