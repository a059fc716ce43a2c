import { copyFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import { stripped } from '../check/cause-cases.js'
import { appOf, byTurns, runUnder } from './support.js'

/** `npm test` runs the `quick` rows. */
export const KNOWN_CASES = [
  { command: 'exec', strip: false, quick: true },
  { command: 'exec', strip: true },
  { command: 'check', strip: false },
  { command: 'check', strip: true },
  { command: 'scan', strip: false },
  { command: 'scan', strip: true, quick: true },
]

const calling = (name) => `const addon = require('addon')\nmodule.exports = () => addon.${name}()`

/** Records one crash, and then meets it and another in the same build, and in a later version in another folder. */
export async function expectKnownToStayKnown({ command, strip }) {
  const build = async (binary) => {
    const cwd = appOf(binary, { 'calls.cjs': calling('parse'), 'renamed.cjs': calling('parse') })
    return strip ? stripped(cwd) : cwd
  }
  const judge = async (cwd, flag, { workload = 'calls', flags = ['--repeat', '1'] } = {}) => {
    const { exitCode, findings } = await runUnder(command, cwd, {
      workload,
      mode: 'serial',
      flags: [flag, 'known.json', ...flags],
    })
    return { exitCode, standings: findings.map(({ standing }) => standing).sort() }
  }
  const [known, fresh] = [
    { exitCode: 0, standings: ['known'] },
    { exitCode: 1, standings: ['new'] },
  ]

  const first = await build('two-crashes')
  await judge(first, '--record')
  const later = await build('two-crashes-rebuilt')
  copyFileSync(join(first, 'known.json'), join(later, 'known.json'))
  writeFileSync(join(later, 'node_modules/addon/package.json'), '{ "name": "addon", "version": "2.0.0" }')
  expect(await judge(later, '--expect', { workload: 'renamed' }), 'the same crash, rebuilt and renamed').toEqual(known)

  writeFileSync(join(first, 'calls.cjs'), calling('print'))
  expect(await judge(first, '--expect'), 'another crash in the same build').toEqual(fresh)

  writeFileSync(join(later, 'calls.cjs'), calling('print'))
  expect(await judge(later, '--expect'), 'only another crash in the later build').toEqual(fresh)

  // A computed name leaves nothing that tells these two places in a stripped binary apart, but one is too many.
  writeFileSync(join(later, 'calls.cjs'), byTurns().replace(/addon\.(\w+)/g, "addon['$1']"))
  const both = await judge(later, '--expect', { flags: ['--repeat', '4', '--jobs', '1'] })
  expect(both, 'both crashes in the later build').toEqual({ exitCode: 1, standings: [strip ? 'new' : 'known', 'new'] })
}
