import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { execaNode } from 'execa'
import { expect, test } from 'vitest'
import { cleanEnv, project, ROOT } from '../support/cli.js'

/** A copy of the command line alone, whose cache no other test uses. */
function copyOfCli() {
  const files = ['package.json', 'dist/cli.js', 'dist/cli/main.cjs']
  const root = project(Object.fromEntries(files.map((file) => [file, readFileSync(join(ROOT, file), 'utf8')])))
  const options = { env: cleanEnv(), extendEnv: false, nodeOptions: [] }
  const help = async () => (await execaNode(join(root, 'dist/cli.js'), ['--help'], options)).stdout
  return { help, bundle: join(root, 'dist/cli/main.cjs'), cache: join(root, 'dist/cli/cache') }
}

test('compiled code is kept, is replaced if it is damaged, and does not outlive a change to the source', async () => {
  const { help, bundle, cache } = copyOfCli()
  const text = await help()
  const file = join(cache, readdirSync(cache)[0])
  const { ino } = statSync(file)
  expect([await help(), statSync(file).ino]).toEqual([text, ino])

  writeFileSync(file, readFileSync(file).subarray(0, 1000))
  expect(await help()).toBe(text)
  expect(statSync(file).size).toBeGreaterThan(1000)

  writeFileSync(bundle, readFileSync(bundle, 'utf8').replaceAll('Exit codes', 'Exit CODES'))
  expect(await help()).toContain('Exit CODES')
})

test('the command works where it cannot keep a cache', async () => {
  const { help, cache } = copyOfCli()
  writeFileSync(cache, '')
  expect(await help()).toContain('Exit codes')
})
