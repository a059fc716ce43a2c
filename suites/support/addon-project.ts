// Projects in which fixture addons are installed as packages, and tests run under real runners.
import { copyFileSync, realpathSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { fixture, project, ROOT } from './cli.js'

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
