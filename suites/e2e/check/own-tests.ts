// Projects whose tests call a fixture addon, under each runner.
import { copyFileSync, mkdirSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { projectWith } from '../../support/addon-project.js'
import { fixture, isomatrixJson } from '../../support/cli.js'

const REQUIRE = "const kit = require('kit'), assert = require('node:assert')\n"
const globalTest = (body) => `${REQUIRE}it('a', () => { ${body} })`

export const RUNNERS = {
  vitest: {
    script: 'vitest run',
    file: (body) =>
      `import { it } from 'vitest'\nimport { createRequire } from 'node:module'\nconst require = createRequire(import.meta.url)\n${globalTest(body)}`,
  },
  jest: { script: 'jest', file: globalTest },
  mocha: { script: 'mocha', file: globalTest },
  'node:test': { script: 'node --test', file: (body) => `const { it } = require('node:test')\n${globalTest(body)}` },
  ava: { script: 'ava', file: (body) => `${REQUIRE}require('ava')('a', (t) => { ${body}; t.pass() })` },
  script: { script: 'node test/a.test.js', file: (body) => REQUIRE + body },
}

/** `bodies` are those of the one test in each file. The first file is test/a.test.js, and the next test/b.test.js. */
export function testedProject(addon, runner, bodies, files = {}) {
  const { script, file } = RUNNERS[runner]
  const manifest = { name: 'app', scripts: { test: script }, dependencies: { kit: '1', calm: '1' } }
  const tests = bodies.map((body, index) => [`test/${'abc'[index]}.test.js`, file(body)])
  const cwd = projectWith(addon, { 'package.json': JSON.stringify(manifest), ...Object.fromEntries(tests), ...files })
  mkdirSync(join(cwd, 'node_modules/.bin'))
  const programs = { vitest: 'vitest.mjs', jest: 'bin/jest.js', mocha: 'bin/mocha.js', ava: 'entrypoints/cli.mjs' }
  for (const [name, path] of Object.entries(programs))
    symlinkSync(`../${name}/${path}`, join(cwd, 'node_modules/.bin', name))
  return cwd
}

export const useAddon = (cwd, addon, path = 'node_modules/blob/a.node') =>
  copyFileSync(fixture(`build/${addon}.node`), join(cwd, path))

/** The variables of the Vitest that runs this are kept from the command. */
export async function withTests(cwd, args, command = ['npm', 'test'], env = {}) {
  const report = await isomatrixJson(args, { cwd, env: { VITEST: '', ...env } }, command)
  const verdicts = (summary) => Object.fromEntries(summary.uses.map(({ id, verdict }) => [id, verdict]))
  return { ...report, uses: report.result.check && verdicts(report.result.check), verdicts }
}
