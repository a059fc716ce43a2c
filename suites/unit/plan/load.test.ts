import { join } from 'node:path'
import { expect, test } from 'vitest'
import { findConfigFile, loadConfig } from '../../../harness/plan/config/load.js'
import { validateConfig } from '../../../harness/plan/config/validate.js'
import { project } from '../../support/cli.js'

const load = (name, text, others = {}) => loadConfig(join(project({ [name]: text, ...others }), name))
const JSON_TEXT = '{\n  "workloads": ["é.mjs"],\n  "workers": 3\n}\n'

test.each([
  ['c.json', 'plain', JSON_TEXT],
  ['c.json', 'with a BOM', `\ufeff${JSON_TEXT}`],
  ['c.json', 'with CRLF', JSON_TEXT.replaceAll('\n', '\r\n')],
  ['c.json', 'in UTF-16', Buffer.from(`\ufeff${JSON_TEXT}`, 'utf16le')],
  ['c.json', 'with comments', '// a\r\n{ "workloads": ["é.mjs",], /* b */ "workers": 3, }'],
  ['c.mjs', 'as ESM', 'export default { workloads: ["é.mjs"], workers: await 3 }'],
  ['c.js', 'as ESM outside an ESM package', 'export default { workloads: ["é.mjs"], workers: 3 }'],
  ['c.js', 'as CommonJS', 'module.exports = { workloads: ["é.mjs"], workers: 3 }'],
  [
    'c.ts',
    'where isomatrix is not installed',
    `import { defineConfig } from 'isomatrix'\nexport default defineConfig(${JSON_TEXT})`,
  ],
  [
    'c.mjs',
    'where isomatrix is not installed',
    `import { defineConfig } from 'isomatrix'\nexport default defineConfig(${JSON_TEXT})`,
  ],
  ['c.cjs', 'as CommonJS', 'module.exports = { workloads: ["é.mjs"], workers: 3 }'],
  [
    'c.ts',
    'as TypeScript',
    'import { n } from "./n.js"\nexport default { workloads: ["é.mjs"], workers: n as number }',
  ],
  ['c.mts', 'as TypeScript', '\ufeffenum N { n = 3 }\r\nexport default { workloads: ["é.mjs"], workers: N.n }'],
])('%s loads %s', async (name, _, text) => {
  expect(await load(name, text, { 'n.ts': 'export const n: number = 3' })).toEqual({ workloads: ['é.mjs'], workers: 3 })
})

test.each([
  ['c.json', '{\r\n  "workers": 3\r\n  "seed": 1 }', /Syntax error in .*c\.json at line 3, column 3: comma expected/],
  ['c.json', '', /Syntax error in .*c\.json at line 1.* found an empty file/],
  ['c.json', '{ "workers": NaN }', /line 1, column 14: invalid symbol, found "NaN"/],
  ['c.json', '{ "workers": 1', /found the end of the file/],
  ['c.json', '{ "workers": 1, "workers": 2 }', /Duplicate key "workers" in .*c\.json at line 1, column 17/],
  ['c.json', '[]', /Expected an object in .*c\.json/],
  ['c.ts', '\nexport default { workers: }', /Cannot load the config .*c\.ts: syntax error: .*\(line 2\)/],
  ['c.mjs', '\n\nthrow new Error("no key")', /Cannot load the config .*c\.mjs: no key \(line 3\)/],
  ['c.ts', 'export const workers = 1', /c\.ts has no default export/],
  ['c.mjs', 'export default () => ({})', /Expected an object in .*c\.mjs, but found \[Function/],
  ['c.yaml', 'workers: 1', /c\.yaml as a config\. Its name must end in/],
])('%s with %j is refused', async (name, text, message) => {
  await expect(load(name, text)).rejects.toMatchObject({ exitCode: 2, message: expect.stringMatching(message) })
})

test.each([
  [{ worker: 2 }, 'Unknown key "worker" in c. Did you mean "workers"?'],
  [{ Timeout: '1s' }, 'Unknown key "Timeout" in c. Did you mean "timeout"?'],
  [{ workloads: { a: { fiel: 'a.js' } } }, 'Unknown key "fiel" in "workloads.a" of c. Did you mean "file"?'],
  [{ workloads: [{ compare: false }] }, 'Missing value for "workloads[0].file" of c.'],
  [{ workloads: { a: { file: 'a', tolerance: -1 } } }, 'Bad value -1 for "workloads.a.tolerance" of c.'],
  [{ workloads: 3 }, 'Bad value 3 for "workloads" of c. Give a list of files'],
  [{ workers: '4' }, 'Bad value "4" for "workers" of c. Give a number.'],
  [{ modes: [] }, 'Bad value [] for "modes" of c.'],
  [{ backends: { a: { env: { N: 1 } } } }, 'Bad value 1 for "backends.a.env.N" of c. Give text in quotes.'],
  [{ backends: { a: { forkSafe: false } } }, 'Bad value false for "backends.a.forkSafe" of c. Give true, or what'],
  [{ backends: { a: { forkSafe: { outcome: 'crashed', sginal: 'x' } } } }, 'Did you mean "signal"?'],
  [{ expect: [{ mode: 'fork' }] }, 'Missing value for "expect[0].outcome" of c.'],
])('the shape of %j is refused', (config, message) => {
  expect(() => validateConfig(config, 'c')).toThrow(message)
})

test('a folder with two configs is not guessed at', () => {
  expect(findConfigFile(project())).toBeNull()
  expect(findConfigFile(project({ 'isomatrix.config.cjs': '' }))).toMatch(/isomatrix\.config\.cjs$/)
  const both = project({ 'isomatrix.config.ts': '', 'isomatrix.config.json': '' })
  expect(() => findConfigFile(both)).toThrow('Found isomatrix.config.ts and isomatrix.config.json')
})
