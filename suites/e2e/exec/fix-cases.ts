// Projects for `exec --try-fixes`, whose faulty package comes from a registry on loopback.
import { createHash } from 'node:crypto'
import { readFileSync, realpathSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { execa } from 'execa'
import { globSync } from 'tinyglobby'
import { fixture, isomatrix, project, ROOT } from '../../support/cli.js'
import { registry } from '../check/registry.js'

/** A version of `kite`. Its code has the addon with one fault in each function, as `faults`. */
export const kite = (code, addon = 'faults') => ({
  'index.js': `const faults = require('./kite.node'); exports.supported = true; exports.fly = () => {}; ${code}`,
  'kite.node': readFileSync(fixture(`build/${addon}.node`)),
})
export const CRASHES = kite('exports.fly = faults.segfault')
export const FIXED = kite('')

/** Installs kite 1.0.0 with npm, as `range` allows. The real runners are linked in. */
export async function projectWithKite(versions, files, { fields = {}, range = '1.0.0' } = {}) {
  const { env, requests } = await registry({ versions, fields })
  const manifest = JSON.stringify({ name: 'app', dependencies: { kite: range } })
  const cwd = realpathSync(project({ 'package.json': manifest, ...files }))
  await execa('npm', ['install', '--no-audit', '--no-fund', '--no-save', 'kite@1.0.0'], { cwd, env })
  for (const name of ['vitest', 'jest', 'mocha'])
    symlinkSync(join(ROOT, 'node_modules', name), join(cwd, 'node_modules', name))
  return { cwd, requests, env: { ...env, ISOMATRIX_CACHE: project(), VITEST: '' } }
}

export const MOCHA = ['node', 'node_modules/mocha/bin/mocha.js']

export function startTrying({ cwd, env }, command, flags = []) {
  const file = join(project(), 'report.json')
  const child = isomatrix(['exec', '--try-fixes', '--reporter', `json=${file}`, ...flags, '--', ...command], {
    cwd,
    env,
  })
  const finished = child.then((run) => {
    const result = JSON.parse(readFileSync(file, 'utf8'))
    const [finding] = result.findings
    const verdicts = Object.fromEntries(finding?.fixSearch.attempts.map(({ title, verdict }) => [title, verdict]) ?? [])
    return { ...run, result, finding, verdicts }
  })
  return { child, finished }
}

export const tryFixes = (...given) => startTrying(...given).finished

/** Every file of a project, with a hash of its contents. */
export function contentsOf(cwd) {
  const files = globSync('**', { cwd, dot: true, followSymbolicLinks: false, ignore: '.isomatrix/**' })
  return Object.fromEntries(
    files.map((file) => [
      file,
      createHash('sha1')
        .update(readFileSync(join(cwd, file)))
        .digest('hex'),
    ]),
  )
}
