import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { addonProject, check } from './support.js'

const FLAGS = ['addon', '--workload', 'load', '--workers', '1', '--iterations', '1', '--jobs', '1']

test('a finding is told once, before the search for causes, and stays out of the report', async () => {
  const cwd = addonProject('unloaded-code')
  const { stderr, stdout } = await check(cwd, [...FLAGS, '--mode', 'serial,sequential', '--repeat', '2'])
  expect(stderr).toMatch(/Found a fault in addon 1\.2\.3: crashed.*\n {2}Cause: unloaded-code(.|\n)*Looking for causes/)
  expect(stderr.match(/Found a fault/g)).toHaveLength(1)
  expect(stderr).toMatch(/Trying it with the main thread loading first, for up to \d+ trials/)
  // The failing cell had both its trials before the other had its first.
  const events = readFileSync(join(cwd, '.isomatrix/runs/latest/events.jsonl'), 'utf8').trim().split('\n')
  const trials = events.map((line) => JSON.parse(line)).filter(({ type }) => type === 'trial-end')
  expect(trials.slice(0, 2).map(({ cell }) => cell)).toEqual(Array(2).fill('default/sequential/load'))
  expect(stdout).not.toContain('Found a fault')
})

test('nothing is told of the fixed twin', async () => {
  const { stderr, exitCode } = await check(addonProject('unloaded-code-fixed'), [
    ...FLAGS,
    '--mode',
    'sequential',
    '--repeat',
    '1',
  ])
  expect([exitCode, stderr]).toEqual([0, expect.not.stringContaining('Found a fault')])
})
