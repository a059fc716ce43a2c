import { join } from 'node:path'
import { execaNode } from 'execa'
import { describe, expect, test } from 'vitest'
import { MODE_NAMES } from '../../../harness/model/modes.js'
import { LAYER_NAMES } from '../../../harness/reference/layers/table.js'
import { cleanEnv, isomatrix, isomatrixJson, project } from '../../support/cli.js'
import { docExamples, docText } from '../../support/docs.js'
import { installedProject } from '../../support/installed.js'
import { lacks, packageWithout } from './support.js'

const node = (file, args, cwd = project()) =>
  execaNode(file, args, { cwd, env: cleanEnv(), extendEnv: false, reject: false, nodeOptions: [] })
const commandIn = (root, ...args) => node(join(root, 'dist/cli.js'), args)

describe('a missing layer', () => {
  const RUN = ['run', '--reference', '--mode', 'serial', '--workload', 'loop', '--reporter', 'json']
  const tbbCell = ({ stdout }) => JSON.parse(stdout).cells.find((cell) => cell.backend === 'tbb')

  test('is skipped with its install command, which --no-skips and naming it refuse', async () => {
    const root = packageWithout('tbb.node')
    const lenient = await commandIn(root, ...RUN)
    expect(lenient.exitCode).toBe(0)
    expect(tbbCell(lenient)).toMatchObject({ outcome: 'skipped', message: expect.stringContaining('libtbb-dev') })

    const strict = await commandIn(root, ...RUN, '--no-skips')
    expect([strict.exitCode, tbbCell(strict).ok]).toEqual([1, false])

    const named = await commandIn(root, ...RUN, '--backend', 'tbb')
    expect(named).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('scripts/install-layers.sh tbb') })
  })
})

test('doctor lists layers, modes and tools, and how to get what is missing', async () => {
  const { exitCode, stdout } = await commandIn(packageWithout('native'), 'doctor', '--all')
  expect(exitCode).toBe(0)
  for (const name of [...LAYER_NAMES, ...MODE_NAMES]) expect(stdout).toMatch(new RegExp(`^  [✓✗] ${name} `, 'm'))
  expect(stdout).toMatch(/✓ js .*; thread-safe, fork-safe\n/)
  expect(stdout).toMatch(/✗ tbb .*\n.*apt-get install libtbb-dev/)
  expect(stdout).toMatch(/✗ os-fork .*\n {6}\S/)
  expect(stdout).toMatch(/Tools\n {2}[✓✗] /)
  expect(stdout).toMatch(/^Missing: .*native, tbb, openmp, workqueue/m)
})

test('a bad layer variable is one usage error, before any cell', async () => {
  const run = await isomatrix(['run', '--reference'], { env: { ISOMATRIX_NUM_THREADS: 'many' } })
  expect(run).toMatchObject({
    exitCode: 2,
    stdout: '',
    stderr: expect.stringContaining('"many" in ISOMATRIX_NUM_THREADS'),
  })
})

describe.skipIf(lacks(...LAYER_NAMES))('with every layer', () => {
  const cellOf = async (id, args, env) => {
    const [backend, mode, workload] = id.split('/')
    const selection = ['--backend', backend, '--mode', mode, '--workload', workload]
    return (await isomatrixJson(['run', '--reference', ...selection, ...args], { env })).cells[id]
  }

  test("doctor states each layer's safety", async () => {
    const { stdout } = await isomatrix(['doctor', '--all'])
    expect(stdout).toMatch(/✓ openmp .*\(GNU\); thread-safe, not fork-safe\n/)
    expect(stdout).toMatch(/✓ workqueue .*; not thread-safe, fork-safe\n/)
  })

  test("with ISOMATRIX_ON_FORK=throw, the children's error is the cell's message", async () => {
    const cell = await cellOf('native/fork-after-parallel/loop', [], { ISOMATRIX_ON_FORK: 'throw' })
    expect(cell).toMatchObject({ ok: false, outcome: 'failed', message: expect.stringContaining('is not fork-safe') })
  })

  test('one worker thread does not abort workqueue, and two do', async () => {
    const one = await cellOf('workqueue/threads/loop', ['--workers', '1'])
    const two = await cellOf('workqueue/threads/loop', ['--workers', '2', '--iterations', '1'])
    expect(one).toMatchObject({ ok: true, outcome: 'passed' })
    expect(two).toMatchObject({ ok: true, outcome: 'crashed', signal: 'SIGABRT' })
  })

  test("the manual's example prints what it says", async () => {
    const examples = docExamples('layers')
    const promised = [...examples['example.mjs'].matchAll(/ \/\/ (.*)/g)].map(([, output]) => output)
    const folder = installedProject(examples)
    expect((await node(join(folder, 'example.mjs'), [], folder)).stdout.split('\n')).toEqual(promised)
  })
})

test('the manual has a row for every layer', () => {
  for (const name of LAYER_NAMES) expect(docText('layers')).toContain(`\n| \`${name}\` | `)
})
