import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { isomatrix, project } from '../../support/cli.js'
import { addonProject, fixtureText } from '../check/support.js'

/** A project that depends on the package `addon`, which every command can test. */
export const appOf = (binary, files) =>
  addonProject(binary, {
    'package.json': '{ "name": "app", "dependencies": { "addon": "1" } }',
    ...files,
  })

/** A workload that meets each crash of two-crashes.c in turn. It counts outside the project, which trials cannot change. */
export const byTurns = () => `const { appendFileSync, statSync } = require('node:fs')
  const addon = require('addon')
  const turns = ${JSON.stringify(join(project(), 'turns'))}
  module.exports = () => {
    appendFileSync(turns, '.')
    return statSync(turns).size % 2 ? addon.parse() : addon.print()
  }`

/** Gives one command the calls of a workload. `exec` gets them from a plain program that does what `program` says. */
export async function runUnder(command, cwd, { workload = 'calls', mode, program = mode, workers = 2, flags = [] }) {
  const file = `${workload}.cjs`
  writeFileSync(join(cwd, 'scan.json'), JSON.stringify({ packages: { addon: [file] } }))
  writeFileSync(join(cwd, 'program.cjs'), fixtureText('plain-program.cjs').replaceAll('calls.cjs', file))
  const words = {
    exec: ['--', 'node', 'program.cjs', program],
    run: [file, '--mode', mode, '--workers', String(workers)],
    check: ['addon', file, '--workload', workload, '--mode', mode, '--workers', String(workers)],
    scan: ['--config', 'scan.json', '--mode', mode],
  }[command]
  const reporters = ['--reporter', 'json=report.json', '--reporter', 'pretty']
  const env = { ISOMATRIX_CACHE: join(cwd, '.cache'), VITEST: '' }
  const { exitCode, all } = await isomatrix([command, ...reporters, ...flags, ...words], { cwd, env, all: true })
  if (exitCode > 1) throw new Error(`${command} exited with ${exitCode}:\n${all}`)
  return { ...JSON.parse(readFileSync(join(cwd, 'report.json'), 'utf8')), exitCode, text: all }
}
