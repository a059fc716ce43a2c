import { cpSync, existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { isomatrix, isomatrixJson, project } from '../../../support/cli.js'
import { docExamples } from '../../../support/docs.js'
import { ONE_CALL, PASSES, verdictOf } from './support.js'

const FILES = {
  'passes.mjs': PASSES,
  'throws.mjs': 'export default () => { throw new Error("no") }',
  'saves.mjs': `import { writeFileSync } from 'node:fs'
    export default (ctx) => { ctx.metric('drawn', ctx.random()); writeFileSync(ctx.artifactDir + '/note', 'kept') }`,
}

test('three shards merged equal the unsharded run, and can be replayed without the shards', async () => {
  const cwd = project(FILES)
  const run = ['run', '*.mjs', '--mode=serial,threads', '--workers=1', '--iterations=2', '--no-compare', '--seed=9']
  const whole = await isomatrixJson(run, { cwd })
  for (const index of [1, 2, 3]) await isomatrix([...run, `--shard=${index}/3`, `--out=${index}`], { cwd })
  const merged = await isomatrixJson(['merge', '3', '1', '2', '--out=merged'], { cwd })
  const essence = ({ exitCode, result: { ok, complete, seed, cells } }) => [
    exitCode,
    ok,
    complete,
    seed,
    cells.map(verdictOf),
  ]
  expect(essence(merged)).toEqual(essence(whole))
  expect([merged.exitCode, merged.result.cells.length]).toEqual([1, 6])

  for (const shard of ['1', '2', '3']) rmSync(join(cwd, shard), { recursive: true })
  const [artifact] = merged.cells['default/threads/saves'].artifacts
  expect(readFileSync(join(cwd, 'merged', artifact.path), 'utf8')).toBe('kept')
  const replayed = await isomatrixJson(['replay', 'merged'], { cwd })
  expect(Object.keys(replayed.cells)).toEqual(['default/serial/throws', 'default/threads/throws'])
})

test('merge refuses missing, repeated and mismatched shards by name, and never passes an unfinished one', async () => {
  const cwd = project({ 'a.mjs': PASSES, 'b.mjs': PASSES })
  const run = (out, ...flags) => isomatrixJson(['run', '*.mjs', ...ONE_CALL, `--out=${out}`, ...flags], { cwd })
  const { result } = await run('whole')
  result.cells[0].totalDurationMs = 0
  writeFileSync(join(cwd, 'timings.json'), JSON.stringify(result))
  await Promise.all([
    run('one', '--shard=1/2'),
    run('two', '--shard=2/2'),
    run('seeded', '--shard=2/2', '--seed=5'),
    run('third', '--shard=3/3'),
    run('resplit', '--shard=2/2', '--timings=timings.json'),
  ])
  cpSync(join(cwd, 'two'), join(cwd, 'copy'), { recursive: true })
  const refusals = {
    one: 'shard 2/2 is missing',
    'one two copy': 'shard 2/2 is repeated, in two and copy',
    'one seeded': 'shard 2/2 (seeded) does not match shard 1/2 (one) in the seed: 5 against 1',
    'one third': 'shard 3/3 (third) does not match shard 1/2 (one) in the number of shards',
    'one resplit': 'default/serial/a is in both shard 1/2 (one) and shard 2/2 (resplit)',
    'one whole': 'whole is not a shard',
    'one nowhere': 'nowhere is not a run folder',
  }
  for (const [folders, message] of Object.entries(refusals)) {
    const { exitCode, stderr } = await isomatrix(['merge', ...folders.split(' '), '--out=merged'], { cwd })
    expect([exitCode, stderr]).toEqual([2, expect.stringContaining(message)])
  }
  expect(existsSync(join(cwd, 'merged'))).toBe(false)

  // What a runner that was killed at once leaves behind.
  rmSync(join(cwd, 'copy/result.json'))
  writeFileSync(join(cwd, 'copy/events.jsonl'), '')
  const partial = await isomatrixJson(['merge', 'one', 'copy'], { cwd })
  expect(partial.result).toMatchObject({ ok: false, complete: false, exitCode: 4, unfinished: ['default/serial/b'] })
})

test('shards of different workload code or settings do not merge', async () => {
  const cwd = project({ 'a.mjs': PASSES })
  const run = (out, ...flags) =>
    isomatrix(['run', 'a.mjs', ...ONE_CALL, '--mode=threads', `--out=${out}`, ...flags], { cwd })
  await Promise.all([run('one', '--shard=1/2'), run('longer', '--shard=2/2', '--iterations=2')])
  writeFileSync(join(cwd, 'a.mjs'), 'export default () => 2')
  await run('edited', '--shard=2/2')
  expect((await isomatrix(['merge', 'one', 'longer'], { cwd })).stderr).toContain('in --iterations: 2 against 1')
  expect((await isomatrix(['merge', 'one', 'edited'], { cwd })).stderr).toContain('in the checksum of the workload a')
})

test('a shard without cells exits 3, and merges', async () => {
  const cwd = project({ 'a.mjs': PASSES })
  const run = (index) => isomatrix(['run', 'a.mjs', ...ONE_CALL, `--shard=${index}/2`, `--out=${index}`], { cwd })
  expect((await Promise.all([run(1), run(2)])).map(({ exitCode }) => exitCode)).toEqual([0, 3])
  expect((await isomatrixJson(['merge', '1', '2'], { cwd })).result).toMatchObject({ ok: true, complete: true })
})

test('the commands for shards in clusters.md work', async () => {
  const examples = docExamples('clusters')
  const cwd = project(examples)
  const runs = []
  for (const line of examples['shards.sh'].trim().split('\n'))
    runs.push(await isomatrix(line.split(' ').slice(2), { cwd }))
  expect(runs.map(({ exitCode }) => exitCode)).toEqual([0, 0, 0, 0])
  expect(runs[3].stdout).toMatch(/^default\/fork\/sum .*\(about \d/m)
})
