// `exec` under real tools that rewrite their children's environments. The first run downloads them.
import { realpathSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { installInCache } from '../../harness/packages/registry/install.js'
import { exec } from '../e2e/exec/support.js'
import { requireOf } from '../e2e/exec/watcher/support.js'
import { project } from '../support/cli.js'

const json = JSON.stringify
const OFFLINE = { NEXT_TELEMETRY_DISABLED: '1', TURBO_TELEMETRY_DISABLED: '1', TURBO_NO_UPDATE_NOTIFIER: '1' }

async function projectUsing(dependencies, files) {
  const specs = Object.entries(dependencies).map(([name, version]) => ({ name, version }))
  const installed = await installInCache(specs, { allowScripts: false })
  const cwd = realpathSync(project(files))
  symlinkSync(join(installed, 'node_modules'), join(cwd, 'node_modules'))
  return cwd
}

test("a broken rule is found in a task under Turborepo's strict mode", async () => {
  const cwd = await projectUsing(
    { turbo: '2.11.14' },
    {
      'package.json': json({ name: 'root', packageManager: 'npm@10.8.2', workspaces: ['a'] }),
      'package-lock.json': json({ lockfileVersion: 3, packages: { '': { name: 'root' }, a: { name: 'a' } } }),
      'turbo.json': json({ tasks: { test: { cache: false } } }),
      'a/package.json': json({ name: 'a', scripts: { test: 'node test.cjs' } }),
      'a/test.cjs': `${requireOf('misuse')}.deletedReference()`,
    },
  )
  const command = ['turbo', 'run', 'test', '--env-mode=strict']
  const { exitCode, cell } = await exec(command, { cwd, env: OFFLINE, flags: ['--sanitizer=napi'] })
  expect([exitCode, cell.faults.find(({ misuse }) => misuse)?.misuse.rule]).toEqual([1, 'after-delete'])
})

test("Next.js builds with a preload of the user's, which its workers load too", async () => {
  const cwd = await projectUsing(
    { next: '15.5.31', react: '19.3.1', 'react-dom': '19.3.1' },
    {
      'package.json': json({ name: 'app' }),
      'own.cjs': 'globalThis.own = true',
      'pages/index.js': `export default () => null
        export function getStaticProps() {
          if (!globalThis.own) throw new Error('The preload did not run.')
          return { props: {} }
        }`,
    },
  )
  const env = { ...OFFLINE, NODE_OPTIONS: '--require ./own.cjs' }
  const { exitCode, cell, stderr } = await exec(['next', 'build', '--no-lint'], {
    cwd,
    env,
    flags: ['--sanitizer=napi'],
  })
  expect([exitCode, cell.notices], stderr).toEqual([0, []])
})
