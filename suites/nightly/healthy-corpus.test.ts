// Every workload in fixtures/healthy is correct code, so any alarm here is false.
import { readdirSync } from 'node:fs'
import { availableParallelism } from 'node:os'
import { parse } from 'node:path'
import { expect, test } from 'vitest'
import { MODE_NAMES, MODES } from '../../harness/model/modes.js'
import { fixture, isomatrixJson } from '../support/cli.js'

const FILES = readdirSync(fixture('healthy')).filter((name) => /\.(cjs|mjs|ts)$/.test(name))

// No workload of the corpus uses zlib: Node 20 itself can abort when a worker is stopped while it makes a zlib stream.

/** The true limits of a mode. These cells must end in just this way. */
const LIMITS = {
  // A fork(2) child has none of its parent's threads, so the worker that the first call started never answers.
  'default/fork-after-parallel/own-worker-kept': 'deadlocked',
  // Each call takes its worker's next answer for its own, which is wrong once calls overlap.
  'default/overlap/own-worker-kept': 'wrong-result',
  // Only CommonJS can be evaluated again, and it has no top-level await.
  'default/reevaluate/top-level-await': 'skipped',
  'default/realm/top-level-await': 'skipped',
}

const SETTINGS = {
  workers: 3,
  iterations: 2,
  repeat: 2,
  // The load: several trials compete for each core.
  jobs: 3 * availableParallelism(),
  seed: process.env.ISOMATRIX_SEED || 1,
}

test('the corpus has at least 40 workloads', () => {
  expect(FILES.length).toBeGreaterThanOrEqual(40)
})

test.for(MODE_NAMES)('no false verdict in %s', async (mode) => {
  const flags = Object.entries({ ...SETTINGS, mode }).map(([name, value]) => `--${name}=${value}`)
  const { cells } = await isomatrixJson(['run', ...FILES.map((name) => fixture(`healthy/${name}`)), ...flags])
  for (const name of FILES) {
    const id = `default/${mode}/${parse(name).name}`
    const { trials, compared, message, stderr } = cells[id]
    // The corpus has no addon, so a sweep runs each workload and finds no site.
    const outcome = LIMITS[id] ?? (MODES[mode].sweeps ? 'skipped' : 'passed')
    expect.soft(Object.keys(trials.outcomes), `${id}: ${message}\n${stderr}`).toEqual([outcome])
    if (outcome === 'passed') expect.soft(compared, `${id} was compared`).toBe(true)
  }
})
