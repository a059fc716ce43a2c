import { createHash } from 'node:crypto'
import { appendFileSync, copyFileSync, existsSync, readdirSync, readFileSync, realpathSync, rmSync } from 'node:fs'
import { hostname } from 'node:os'
import { join } from 'node:path'
import { execa } from 'execa'
import { beforeEach, expect, test } from 'vitest'
import { nativeFile } from '../../../harness/host/paths.js'
import { TrialTotals } from '../../../harness/record/trial-totals.js'
import { runCells } from '../../../harness/run/run-cells.js'
import { isomatrix, isomatrixJson, project } from '../../support/cli.js'
import { letCellsWrite } from '../../support/view.js'
import { cellOf, eventsOf, logging, logOf, ONE_CALL, trialOf } from './support.js'

beforeEach(letCellsWrite)

const LATEST = '.isomatrix/runs/latest'
const sha256 = (data) => createHash('sha256').update(data).digest('hex')
const LOADS = `process.dlopen({ exports: {} }, here('addon.node').pathname)`

function withAddon(files) {
  const cwd = realpathSync(project(files))
  copyFileSync(nativeFile('process.node'), join(cwd, 'addon.node'))
  return cwd
}

test('a record says where it came from, and holds no inherited value', async () => {
  const cwd = withAddon({
    'a.mjs': logging('a', `${LOADS}; if (!process.env.TOKEN) throw new Error('no token')`),
    'isomatrix.config.mjs': `export default { workloads: 'a.mjs', backends: { b: { env: { TOKEN: process.env.TOKEN, OWN: 'kept' } } } }`,
  })
  const git = (...args) => execa('git', ['-c', 'user.name=t', '-c', 'user.email=t@example.com', ...args], { cwd })
  await git('init')
  await git('commit', '--allow-empty', '--no-gpg-sign', '-m', 'Start')
  const env = { TOKEN: 'secret-one', OTHER: 'secret-two' }
  const { result, exitCode } = await isomatrixJson(['run', ...ONE_CALL, '--seed', '42'], { cwd, env })

  const { node, v8, uv } = process.versions
  const files = ['a.mjs', 'addon.node'].map((name) => join(cwd, name))
  expect(exitCode).toBe(0)
  expect(result.provenance).toMatchObject({
    versions: { isomatrix: expect.stringMatching(/^\d+\./), node, v8, uv },
    host: { name: hostname() },
    gitCommit: (await git('rev-parse', 'HEAD')).stdout,
    checksums: Object.fromEntries(files.map((file) => [file, sha256(readFileSync(file))])),
  })
  const header = JSON.parse(readFileSync(join(result.folder, 'run.json'), 'utf8'))
  expect(header).toMatchObject({
    seed: 42,
    config: { workers: 1, backends: [{ env: { TOKEN: '<inherited>', OWN: 'kept' } }] },
  })
  const { result: trial } = eventsOf(result.folder).find(({ type }) => type === 'trial-end')
  expect([Date.parse(trial.startedAt) >= Date.parse(result.startedAt), trial.durationMs > 0]).toEqual([true, true])
  for (const name of readdirSync(result.folder))
    expect(readFileSync(join(result.folder, name), 'utf8')).not.toContain('secret-')
  expect((await git('status', '--short')).stdout).not.toContain('.isomatrix')

  const replay = (env) => isomatrixJson(['replay', LATEST, 'b/serial/a'], { cwd, env })
  const [withToken, without] = await Promise.all([replay(env), replay({})])
  expect([withToken.exitCode, withToken.result.notices]).toEqual([0, []])
  expect([without.exitCode, without.result.notices]).toEqual([
    1,
    [expect.stringContaining('TOKEN came from the environment')],
  ])
})

test('artifacts move to the run folder, metrics are merged, and the rest goes unless --keep', async () => {
  const cwd = project({
    'a.mjs': `import fs from 'node:fs'
      export default (ctx) => {
        fs.writeFileSync(ctx.artifactDir + '/' + ctx.worker + '.txt', 'from ' + ctx.worker)
        fs.writeFileSync(ctx.tmpDir + '/scratch', '')
        fs.appendFileSync(new URL('log', import.meta.url), ctx.tmpDir + '\\n')
        ctx.metric('parse.bytes', 10 * ctx.worker)
      }`,
  })
  const args = ['run', 'a.mjs', '--mode', 'threads', '--workers', '2', '--iterations', '1', '--no-compare']
  const { result } = await isomatrixJson([...args, '--repeat', '2'], { cwd })
  const [{ artifacts, metrics }] = result.cells
  expect(artifacts.map(({ path }) => path).sort()).toEqual(
    ['0/0', '0/1', '1/0', '1/1'].map((end) => `artifacts/default/threads/a/${end}.txt`),
  )
  for (const file of artifacts)
    expect(file).toMatchObject({ bytes: 6, sha256: sha256(readFileSync(join(result.folder, file.path))) })
  expect(metrics).toMatchObject({ 'parse.bytes': { count: 4, min: 0, max: 10, mean: 5, median: 5 } })
  expect([...new Set(logOf(cwd))].map(existsSync)).toEqual([false, false])

  await isomatrix([...args, '--keep'], { cwd, env: { TMPDIR: project() } })
  expect(existsSync(join(logOf(cwd).at(-1), 'scratch'))).toBe(true)
})

test('replay reruns the failed cells with the same inputs and plan, and says what has changed', async () => {
  const cwd = withAddon({
    'bad.mjs': logging(
      'bad',
      `${LOADS}; ctx.metric('input', ctx.random()); if (ctx.worker === 1) throw new Error('no luck')`,
    ),
    'good.mjs': logging('good'),
  })
  const args = [
    'run',
    '*.mjs',
    '--mode',
    'random',
    '--workers',
    '2',
    '--iterations',
    '1',
    '--no-compare',
    '--seed',
    '77',
  ]
  const before = await isomatrixJson(args, { cwd })
  rmSync(join(cwd, 'log'))
  for (const name of ['bad.mjs', 'good.mjs', 'addon.node']) appendFileSync(join(cwd, name), '\n')
  const { result, exitCode } = await isomatrixJson(['replay', LATEST], { cwd })

  expect(result.cells.map(({ message }) => message)).toEqual([expect.stringContaining('no luck')])
  const essence = ({ id, plan, outcome, metrics }) => ({ id, plan, outcome, inputs: metrics.input.values.toSorted() })
  expect(result.cells.map(essence)).toEqual([essence(before.result.cells[0])])
  expect([exitCode, result.seed, logOf(cwd)]).toEqual([1, 77, ['bad', 'bad']])
  expect(result.notices).toEqual(
    ['bad.mjs', 'addon.node'].map((name) => `${join(cwd, name)} has changed since the recorded run.`),
  )
  expect(realpathSync(join(cwd, LATEST))).toBe(before.result.folder)
})

test('replay runs the trial numbers that failed, and the record keeps the evidence of one of each kind', async () => {
  const cwd = project({ 'a.mjs': logging('a') })
  const cell = cellOf('a', { repeat: 9, workload: { file: join(cwd, 'a.mjs') } })
  const executor = async (_, { emit }) => {
    const totals = new TrialTotals(cell)
    for (let n = 0; n < 9; n++) {
      const result = trialOf(n, n === 4 || n === 7 ? 'crashed' : 'passed', { stderr: 'evidence' })
      totals.add(result)
      emit({ type: 'trial-end', cell: cell.id, result })
    }
    emit({ type: 'cell-end', result: totals.result() })
  }
  const { folder } = await runCells([cell], { seed: 1, out: join(cwd, 'run'), executor })
  const trials = (from) => eventsOf(from).flatMap(({ type, result }) => (type === 'trial-end' ? result : []))
  expect(trials(folder).flatMap(({ trial, stderr }) => (stderr ? trial : []))).toEqual([0, 4])

  const { result } = await isomatrixJson(['replay', 'run', '--jobs', '1'], { cwd })
  expect(trials(result.folder).map(({ trial }) => trial)).toEqual([4, 7])
  expect(result.notices.join()).toContain('failed in 2 of 9 trials, so a replay may pass')
})

test('replay and report explain what they cannot do', async () => {
  const cwd = project()
  await runCells([cellOf('a', { skip: 'Not here.' })], { seed: 1, out: join(cwd, 'run') })
  const commands = [
    ['replay', 'run'],
    ['replay', 'run', 'a'],
    ['replay', 'run', 'default/serial/a'],
    ['report', 'absent'],
  ]
  expect(await Promise.all(commands.map((args) => isomatrix(args, { cwd })))).toMatchObject([
    { exitCode: 3, stderr: expect.stringContaining('No cell failed') },
    { exitCode: 2, stderr: expect.stringContaining('Name one of: default/serial/a') },
    { exitCode: 2, stderr: expect.stringContaining('a.mjs of default/serial/a is gone') },
    { exitCode: 2, stderr: expect.stringContaining('absent is not a run folder: it does not exist') },
  ])
})
