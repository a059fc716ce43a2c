import { expect, test } from 'vitest'
import { isomatrixJson } from '../support/cli.js'

const SEEDS = Array.from({ length: 20 }, (_, index) => index + 1)

test.each(SEEDS)('all 6 × 8 × 5 reference cells are ok with seed %i', { timeout: 1_800_000 }, async (seed) => {
  const { result, exitCode } = await isomatrixJson(['run', '--reference', '--no-skips', '--seed', `${seed}`])
  expect(result.cells.filter((cell) => !cell.ok).map((cell) => `${cell.id}: ${cell.message}`)).toEqual([])
  expect([result.cells.length, exitCode]).toEqual([240, 0])
})
