import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { execa } from 'execa'
import { expect, test } from 'vitest'
import { isomatrix, project } from '../../support/cli.js'
import { docExamples } from '../../support/docs.js'
import { installedProject } from '../../support/installed.js'

const examples = docExamples('map-reduce')

test("the manual's program prints what the manual shows", async () => {
  const { stdout } = await execa(process.execPath, ['main.mjs'], { cwd: installedProject(examples) })
  expect(`${stdout}\n`).toBe(examples['output.txt'])
})

test("the manual's bench command measures every backend, mode and worker count, for each reporter", async () => {
  const cwd = project()
  const args = examples['bench.sh'].trim().split(' ').slice(2)
  const { exitCode, stdout } = await isomatrix([...args, '--reporter', 'json=bench.json'], { cwd })
  expect(exitCode).toBe(0)
  const { points, skipped } = JSON.parse(readFileSync(join(cwd, 'bench.json'), 'utf8'))
  const series = ['js threads', 'js processes', 'native threads', 'native processes']
  expect(points.map((p) => `${p.backend} ${p.mode} ${p.workers}`)).toEqual(series.flatMap((s) => [`${s} 1`, `${s} 2`]))
  expect(skipped).toEqual([])
  for (const [index, { backend, mode, workers, rounds, roundMs, speedup, efficiency }] of points.entries()) {
    expect(rounds).toBeGreaterThanOrEqual(3)
    expect(speedup).toBe(points[index - (workers - 1)].roundMs / roundMs)
    expect(efficiency).toBe(speedup / workers)
    expect(stdout).toMatch(
      new RegExp(`^${backend} +${mode} +${workers} +${roundMs.toFixed(2)} ms .* ${speedup.toFixed(2)}×`, 'm'),
    )
  }
  expect(readFileSync(join(cwd, 'scaling.html'), 'utf8')).toContain('<svg')
})

test('rounds repeat until --duration has passed, and SIGINT stops them', async () => {
  const one = ['bench', '--backend', 'js', '--mode', 'threads', '--rows', '10', '--duration', '1s']
  const run = isomatrix([...one, '--workers', '2,3,4,5,6,7,8,9,10,11,12,13,14,15,16'])
  const started = performance.now()
  await new Promise((resolve) => run.stderr.once('data', resolve))
  expect(performance.now() - started).toBeGreaterThan(1000)
  run.kill('SIGINT')
  expect(await run).toMatchObject({ exitCode: 130, stdout: '' })
})

test.each([
  [['--backend', 'natve'], 'native'],
  [['--mode', 'fork'], 'threads, processes'],
  [['--workers', '2,100000'], 'from 1 to 256'],
  [['--rows', '0'], '--rows'],
  [['--reporter', 'junit'], 'pretty, json, html'],
  [['--reporter', 'json', '--reporter', 'html'], 'both write to stdout'],
])('bench %j is bad usage', async (args, message) => {
  expect(await isomatrix(['bench', ...args])).toMatchObject({ exitCode: 2, stderr: expect.stringContaining(message) })
})
