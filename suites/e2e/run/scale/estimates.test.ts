import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { isomatrix, isomatrixJson, project } from '../../../support/cli.js'
import { ONE_CALL, PASSES } from './support.js'

test('the latest run gives estimates and puts long cells first, but changes neither the report nor the shards', async () => {
  const cwd = project({ 'a.mjs': PASSES, 'b.mjs': PASSES, 'c.mjs': PASSES, 'fast.json': '{ "speed": 4 }' })
  const command = (name, ...flags) => isomatrixJson([name, '*.mjs', ...ONE_CALL, '--jobs=1', ...flags], { cwd })
  const list = async (...flags) => (await isomatrixJson(['list', '*.mjs', ...ONE_CALL, ...flags], { cwd })).result
  const workloadsOf = (cells) => cells.map(({ workload }) => workload).join('')
  const startOrder = ({ cells }) => workloadsOf(cells.toSorted((x, y) => x.startedAt.localeCompare(y.startedAt)))
  expect((await list()).estimateMs).toBeNull()

  const first = await command('run')
  expect(startOrder(first.result)).toBe('abc')
  const file = join(first.result.folder, 'result.json')
  const recorded = JSON.parse(readFileSync(file, 'utf8'))
  for (const [index, ms] of [400, 800, 8000].entries()) recorded.cells[index].totalDurationMs = ms
  writeFileSync(file, JSON.stringify(recorded))

  expect((await list()).cells.map(({ estimateMs }) => estimateMs)).toEqual([400, 800, 8000])
  expect((await list('--host-profile=fast.json')).cells.map(({ estimateMs }) => estimateMs)).toEqual([100, 200, 2000])
  expect(workloadsOf((await list('--shard=1/2')).cells)).toBe('ac')
  expect(workloadsOf((await list('--shard=1/2', `--timings=${file}`)).cells)).toBe('c')
  const { result } = await command('run')
  expect([startOrder(result), workloadsOf(result.cells)]).toEqual(['cba', 'abc'])
})

test.each([
  ['--timings=nowhere', '{}', 'nowhere: it does not exist'],
  ['--timings=given.json', '{ "cells": [{ "trials": { "total": 1 } }] }', 'it is not the result of a run'],
  ['--host-profile=given.json', '{ "sped": 2 }', 'Did you mean "speed"'],
  ['--host-profile=given.json', '{ "speed": 0 }', 'Bad value 0 for "speed" of given.json'],
  ['--host-profile=given.json', '{ "bandwidth": "fast" }', 'Bad value "fast" for "bandwidth" of given.json'],
])('%s holding %s is refused', async (flag, text, message) => {
  const cwd = project({ 'a.mjs': PASSES, 'given.json': text })
  const { exitCode, stderr } = await isomatrix(['run', 'a.mjs', flag], { cwd })
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining(message)])
})
