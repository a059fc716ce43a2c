// Projects in which fixture addons are installed as packages, and tests run under real runners.
import { copyFileSync, readFileSync, realpathSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { explain } from '../../harness/diagnose/explain.js'
import { resolveConfig } from '../../harness/plan/config/resolve.js'
import { commandCell } from '../../harness/plan/matrix/build.js'
import { failureText } from '../../harness/reporters/failure-text.js'
import { runCells } from '../../harness/run/run-cells.js'
import { fixture, isomatrix, project, ROOT } from './cli.js'

/** A project that depends on `kit`, which depends on `fast`, whose binary lies in `blob`. `calm` is healthy. */
export function projectWith(addon, files) {
  const json = JSON.stringify
  const folder = realpathSync(
    project({
      'package.json': json({ name: 'app', dependencies: { kit: '1', calm: '1' } }),
      'node_modules/kit/package.json': json({ name: 'kit', version: '1.0.0', dependencies: { fast: '2' } }),
      'node_modules/kit/index.js': "module.exports = require('fast')",
      'node_modules/fast/package.json': json({ name: 'fast', version: '2.1.0', optionalDependencies: { blob: '2' } }),
      'node_modules/fast/index.js': "module.exports = require('blob')",
      'node_modules/blob/package.json': json({
        name: 'blob',
        version: '2.1.0',
        main: 'a.node',
        os: [process.platform],
      }),
      'node_modules/calm/package.json': json({ name: 'calm', version: '1.0.0', main: 'a.node' }),
      ...files,
    }),
  )
  copyFileSync(fixture(`build/${addon}.node`), join(folder, 'node_modules/blob/a.node'))
  copyFileSync(fixture('build/data-race.node'), join(folder, 'node_modules/calm/a.node'))
  for (const name of ['vitest', 'jest', 'mocha'])
    symlinkSync(join(ROOT, 'node_modules', name), join(folder, 'node_modules', name))
  return folder
}

/** Runs a command as a cell, and explains its failure. The variables of the Vitest that runs this are kept from it. */
export async function runCommand(cwd, argv, { env = {}, ...changes } = {}) {
  const config = await resolveConfig({ workloads: [fixture('healthy/healthy.cjs')] }, { baseDir: cwd, env: {} })
  const backend = { ...config.backends[0], env: { VITEST: '', ...env } }
  const planned = commandCell(config, config.runtimes[0], backend, { name: 'tests', cwd, argv })
  const result = await runCells([{ ...planned, ...changes }], { seed: 1, out: null, jobs: 1, steps: [explain] })
  return { result, cell: result.cells[0], text: failureText(result.cells[0], result.findings) }
}

/** Runs the built `exec`, and adds its one `cell`. */
export async function execJson(cwd, args) {
  const file = join(cwd, 'report.json')
  const run = await isomatrix(['exec', '--reporter', `json=${file}`, ...args], { cwd, env: { VITEST: '' } })
  return { ...run, cell: JSON.parse(readFileSync(file, 'utf8')).cells[0] }
}
