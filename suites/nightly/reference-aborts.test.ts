// The reference layers abort as declared in every trial, with every core busy.
import { availableParallelism } from 'node:os'
import { execa } from 'execa'
import { afterAll, beforeAll, expect, test } from 'vitest'
import { resolveConfig } from '../../harness/plan/config/resolve.js'
import { cellsOf } from '../../harness/plan/matrix/build.js'
import { referenceConfig } from '../../harness/reference/matrix.js'
import { runCells } from '../../harness/run/run-cells.js'

const SEED = 4
const TRIALS = 200

async function abortingCells(env) {
  const cells = cellsOf(await resolveConfig(referenceConfig(), { overrides: { seed: SEED }, env }))
  return cells.filter((cell) => cell.expected.outcome === 'crashed')
}

const aborting = await abortingCells({})
const selected = await abortingCells({ ISOMATRIX_BACKEND: process.env.ISOMATRIX_BACKEND })

// Each spins until its parent has gone, so none outlives a runner that is killed.
const SPIN = 'for (;;) process.kill(Number(process.argv[1]), 0)'
let load = []

beforeAll(() => {
  const spin = () => execa(process.execPath, ['--eval', SPIN, String(process.pid)], { reject: false, stdio: 'ignore' })
  load = Array.from({ length: availableParallelism() }, spin)
})

afterAll(async () => {
  for (const spinner of load) spinner.kill()
  await Promise.all(load)
})

test('the seed covers every way to abort', () => {
  expect(new Set(aborting.map((cell) => `${cell.backend.name}/${cell.mode}`))).toEqual(
    new Set([
      ...['native', 'openmp'].flatMap((backend) => [`${backend}/fork-after-parallel`, `${backend}/random`]),
      'workqueue/threads',
      'workqueue/random',
    ]),
  )
})

for (const cell of selected) {
  test(`${cell.id} aborts in all ${TRIALS} trials with every core busy`, { timeout: 1_800_000 }, async () => {
    const { cells } = await runCells([{ ...cell, repeat: TRIALS }], { seed: SEED, out: null })
    expect(cells[0].trials, cells[0].message).toMatchObject({
      total: TRIALS,
      unexpected: 0,
      outcomes: { crashed: TRIALS },
    })
    expect(load.map((spinner) => spinner.exitCode)).toEqual(load.map(() => null))
  })
}
