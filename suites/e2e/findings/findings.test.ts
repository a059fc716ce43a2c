import { readdirSync } from 'node:fs'
import { parse } from 'node:path'
import { expect, test } from 'vitest'
import { fixture } from '../../support/cli.js'
import { expectOneFinding, FAULT_CASES } from './fault-cases.js'
import { appOf, byTurns, runUnder } from './support.js'

test.for(FAULT_CASES.filter(({ quick }) => quick))(
  '$name is the same one finding under every command',
  expectOneFinding,
)

test('every addon among the fixtures has a row, unless it has no fault by itself, or none with one signature', () => {
  const binaries = FAULT_CASES.map(({ binary }) => binary.replace(/-[at]san$/, ''))
  const sources = readdirSync(fixture('addons')).map((file) => parse(file).name)
  expect(sources.filter((name) => !binaries.includes(name)).sort()).toEqual([
    'clash',
    'damaged-by-another',
    'damages-another',
    'export',
    'lawful',
    'scattered-race',
  ])
})

const byWorker = () => `const addon = require('addon')
  module.exports = ({ worker }) => void (process.send && (worker ? addon.parse() : addon.print()))`

test.for([
  ['trials', 'exec', byTurns, { mode: 'serial', flags: ['--repeat', '2'] }],
  ['trials', 'run', byTurns, { mode: 'serial', flags: ['--repeat', '2', '--jobs', '1'] }],
  ['processes of one trial', 'run', byWorker, { mode: 'fork' }],
])('two crashes in two %s are two findings of %s, each with its stack', async ([, command, calls, options]) => {
  const { cells, findings, text } = await runUnder(command, appOf('two-crashes', { 'calls.cjs': calls() }), options)
  expect(cells).toHaveLength(1)
  const stacks = findings.map(({ signature, example }) => [
    signature,
    example.stacks.map(({ nativeFrames }) => nativeFrames[0].function),
  ])
  expect(stacks.sort()).toEqual([
    ['crash addon!parse', ['parse']],
    ['crash addon!print', ['print']],
  ])
  for (const name of ['parse', 'print']) expect(text).toContain(`addon.node!${name}`)
})
