// The parts of the cluster executors that need no scheduler. The rest is in suites/cluster.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { execa } from 'execa'
import { expect, test } from 'vitest'
import { needsOf, planBatches } from '../../../../harness/run/executors/cluster/batches.js'
import { Mailbox, post } from '../../../../harness/run/executors/cluster/mailbox.js'
import { withResources } from '../../../../harness/run/executors/cluster/pbs.js'
import { jobScript } from '../../../../harness/run/executors/cluster/script.js'
import { isomatrix, project } from '../../../support/cli.js'
import { cellsFor, named, PASSES } from './support.js'

const MB = 2 ** 20
const BATCHING = { batchTimeMs: 5000, maxBatches: 100, lanes: 2, estimates: {}, durationMs: 0 }
const namesOf = (batches) => batches.map((cells) => cells.map(({ workload }) => workload.name).join(' '))

test.each([
  [{}, [10, 10, 10]],
  [{ batchTimeMs: 60_000 }, [30]],
  [{ batchTimeMs: 1, maxBatches: 2 }, [15, 15]],
  [{ durationMs: 5000, maxBatches: 5 }, [6, 6, 6, 6, 6]],
  [{ estimates: { 'default/serial/w7': 29_000 }, maxBatches: 2 }, [1, 29]],
])('30 cells with %j make batches of %j', async (settings, sizes) => {
  expect(planBatches(await cellsFor(named(30)), { ...BATCHING, ...settings }).map((cells) => cells.length)).toEqual(
    sizes,
  )
})

test('cells of a group, and those that come after them, share a job', async () => {
  const cells = await cellsFor({ a: { group: 'db' }, b: {}, c: { group: 'db' }, d: { after: 'c' } })
  expect(namesOf(planBatches(cells, { ...BATCHING, batchTimeMs: 1 }))).toEqual(['a c d', 'b'])
})

test("a job's needs follow from its cells", async () => {
  const plain = await cellsFor({ a: {} })
  const large = await cellsFor({ a: { resources: { cores: 6, memory: '2G' } } }, { timeout: '10m', repeat: 200 })
  expect(needsOf([plain], BATCHING)).toEqual({ cores: 2, memoryBytes: 2112 * MB, workMs: 60_000, wallTimeMs: 660_000 })
  expect(needsOf([plain, large], BATCHING)).toEqual({
    cores: 6,
    memoryBytes: (2 * (2048 + 192) + 192) * MB,
    workMs: 300_000,
    wallTimeMs: 96 * 60_000,
  })
})

test.each([
  ['-q long', '-q long -l nodes=1:ppn=2,mem=512mb,walltime=1:01:00'],
  ['-l mem=9gb -lfile=1gb', '-l nodes=1:ppn=2,walltime=1:01:00,mem=9gb,file=1gb'],
  ['-l select=1:ncpus=8', '-l walltime=1:01:00,select=1:ncpus=8'],
])('qsub %s gets one list of resources', (given, merged) => {
  const resources = { cores: 2, memoryBytes: 512 * MB, wallTimeMs: 3_600_001 }
  expect(withResources(given.split(' '), resources).join(' ')).toBe(merged)
})

test('paths stay text in a job script', async () => {
  const root = project()
  const folder = join(root, 'it\'s "a" $(touch ran) `touch ran` $HOME \\ *\n#SBATCH --hold\n#PBS -h')
  mkdirSync(folder)
  const entry = join(folder, 'print.cjs')
  writeFileSync(entry, 'console.log(JSON.stringify([process.cwd(), ...process.argv.slice(2)]))')
  const script = jobScript({ node: process.execPath, entry, folder, cwd: folder }, '3')
  await execa('sh', ['-c', script], { cwd: root })
  expect(JSON.parse(readFileSync(join(folder, 'job-3.log'), 'utf8'))).toEqual([folder, folder, '3'])
  expect([existsSync(join(root, 'ran')), existsSync(join(folder, 'ran'))]).toEqual([false, false])
  expect(script).not.toMatch(/^#(SBATCH|PBS)/m)
})

test('messages are read once, in order, and only when whole', () => {
  const folder = project({ '0.json.part': '{ "job": "ours", "eve' })
  const mailbox = new Mailbox(folder, 'ours')
  const [first, second] = [null, { state: 'done' }].map((ending) => ({ job: 'ours', events: [], ending }))
  post(folder, 1, second)
  expect([...mailbox.take()]).toEqual([])
  post(folder, 0, first)
  expect([[...mailbox.take()], [...mailbox.take()]]).toEqual([[first, second], []])
})

test.each(['{ "job": "older", "events": [{}], "ending": { "state": "done" } }', '{ "job": "ours", "eve', 'null'])(
  'the status %s is not trusted',
  (text) => {
    const messages = [...new Mailbox(project({ '0.json': text }), 'ours').take()]
    expect(messages).toMatchObject([{ events: [], ending: { state: 'failed' } }])
  },
)

test.each([
  ['slurm', 'sbatch'],
  ['pbs', 'qsub'],
])('--executor %s without %s says so', async (executor, program) => {
  const cwd = project({ 'a.mjs': PASSES })
  const { exitCode, all } = await isomatrix(['run', 'a.mjs', '--executor', executor], {
    cwd,
    env: { PATH: cwd },
    all: true,
  })
  expect([exitCode, all]).toEqual([4, expect.stringContaining(`${program} is not on PATH`)])
})
