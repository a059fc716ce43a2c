// `exec` says why a binary did not load, and only if that is why the command failed.
import { build } from 'esbuild'
import { expect, test } from 'vitest'
import { runCommand } from '../../support/addon-project.js'
import { isomatrix } from '../../support/cli.js'
import { unloadable } from '../../support/unloadable.js'

const MAIN = ['node', 'main.cjs']
const causesIn = ({ findings }) =>
  findings.flatMap(({ cause, culprit }) => (cause || culprit ? `${cause?.code} ${culprit?.package}` : []))

test.for([
  ['absent', 'missing-binary', /no binary for linux/, 'install'],
  ['for another processor', 'missing-binary', /is for linux-riscv64/, 'install'],
  ['empty', 'damaged-binary', /a.node is empty/, 'install'],
  ['a web page', 'damaged-binary', /is not a binary/, 'install'],
  ['cut short', 'damaged-binary', /cut short, at 3000 bytes/, 'install'],
  ['for Node 16', 'wrong-abi', /NODE_MODULE_VERSION 93 \(Node 16\)/, 'install'],
  ['for Node-API 99', 'needs-newer-node', /needs Node-API 99/, 'runtime'],
  ['with a future function, bound at once', 'needs-newer-node', /needs node_api_future/, 'runtime'],
  ['with a future function, bound late', 'needs-newer-node', /needs node_api_future/, 'runtime'],
  ['for a future glibc', 'wrong-libc', /needs glibc 2.99 \(this system has 2\.\d+\)/, 'runtime'],
  ['for a future libstdc++', 'wrong-libc', /libstdc\+\+ with GLIBCXX_3.4.99/, 'runtime'],
  ['with much static TLS', 'wrong-libc', /more static thread-local storage/, 'setting'],
  ['for musl', 'wrong-libc', /built for musl/, 'install'],
  ['without its library', 'missing-library', /needs libanswer.so.1/, 'install'],
  ['beside an older library, bound at once', 'library-clash', /libanswer.so.1.* other 1.0.0 .*new_answer/, 'code'],
  ['beside an older library, bound late', 'library-clash', /libanswer.so.1.* other 1.0.0 .*new_answer/, 'code'],
])('a binary that is %s is %s, whatever the package says', async ([binary, code, evidence, kind]) => {
  const { result } = await runCommand(unloadable(binary, 'misworded'), MAIN)
  expect(result.findings).toMatchObject([
    {
      signature: `load fast ${code}`,
      culprit: { package: 'fast', version: '2.1.0' },
      blame: { on: 'install' },
      cause: { code, suspected: false, evidence: expect.stringMatching(evidence) },
      next: null,
    },
  ])
  expect(result.findings[0].fixes[0].kind).toBe(kind)
})

test.for([
  ['healthy', 'finder'],
  ['healthy, with its library', 'plain'],
  ['healthy, beside the same library', 'plain'],
])('a binary that is %s gets no word, even if the command fails', async ([binary, loader]) => {
  const cwd = unloadable(binary, loader, {
    'fail.cjs': `require('./main.cjs'); console.log(Object.getOwnPropertyDescriptor(Error.prototype, 'name').value)
      throw new Error('a native speaker')`,
  })
  const { result, cell } = await runCommand(cwd, ['node', 'fail.cjs'])
  expect(causesIn(result)).toEqual([])
  expect(cell).toMatchObject({ outcome: 'exited', stdout: 'Error\n', notices: [] })
})

test("a crash in another package's copy of a library is a suspected clash, and names both", async () => {
  const { result } = await runCommand(unloadable('beside a library that crashes', 'plain'), MAIN)
  const suspects = [{ package: 'fast' }, { package: 'other' }]
  expect(result.findings).toMatchObject([
    { outcome: 'crashed', cause: { code: 'library-clash', suspected: true }, blame: { suspects } },
  ])
})

const USE = "require('fast').answer()"
const WAYS = {
  'an ES module': [['node', 'a.mjs'], { 'a.mjs': "import fast from 'fast'\nfast.answer()" }],
  'a worker': [['node', 'a.cjs'], { 'a.cjs': "new (require('worker_threads').Worker)('./main.cjs')" }],
  'a child': [['node', 'a.cjs'], { 'a.cjs': "require('child_process').execSync('node main.cjs')" }],
  'a script that prints the error': [
    ['node', 'a.cjs'],
    { 'a.cjs': `try { ${USE} } catch (e) { console.error(e); process.exit(2) }` },
  ],
  Vitest: [
    ['node', 'node_modules/vitest/vitest.mjs', 'run', '--globals', '--no-cache'],
    { 'a.test.mjs': "import fast from 'fast'\ntest('a', () => { fast.answer(); OTHER })" },
  ],
  Jest: [
    ['node', 'node_modules/jest/bin/jest.js'],
    { 'a.test.js': `test('a', () => { ${USE}; OTHER })`, 'jest.config.json': '{ "transform": {} }' },
  ],
  Mocha: [['node', 'node_modules/mocha/bin/mocha.js', 'a.cjs'], { 'a.cjs': `it('a', () => { ${USE}; OTHER })` }],
  'node:test': [['node', '--test', 'a.cjs'], { 'a.cjs': `require('node:test')('a', () => { ${USE}; OTHER })` }],
}

async function runIn(way, binary, loader, other = '') {
  const [argv, files] = WAYS[way]
  const filled = Object.entries(files).map(([name, text]) => [name, text.replace('OTHER', other)])
  return runCommand(unloadable(binary, loader, Object.fromEntries(filled)), argv)
}

test.for([
  ['an ES module', 'absent', 'split', 'missing-binary'],
  ['a worker', 'absent', 'finder', 'missing-binary'],
  ['a child', 'empty', 'deferred', 'damaged-binary'],
  ['a script that prints the error', 'for Node 16', 'lazy', 'wrong-abi'],
  ['Vitest', 'absent', 'finder', 'missing-binary'],
  ['Vitest', 'for Node 16', 'lazy', 'wrong-abi'],
  ['Jest', 'absent', 'split', 'missing-binary'],
  ['Jest', 'absent', 'lazy', 'missing-binary'],
  ['Jest', 'for Node 16', 'plain', 'wrong-abi'],
  ['Mocha', 'empty', 'deferred', 'damaged-binary'],
  ['node:test', 'empty', 'misworded', 'damaged-binary'],
])('in %s, a binary that is %s behind a %s loader is %s', async ([way, binary, loader, code]) => {
  const { result } = await runIn(way, binary, loader)
  expect(causesIn(result)).toEqual([`${code} fast`])
  expect(result.findings[0].cause.suspected).toBe(false)
})

test.for([
  ['Vitest', 'fallback', 'fast.answer(1)'],
  ['Jest', 'warning', 'expect(1).toBe(2)'],
  ['Mocha', 'fallback', "throw new Error('no native binary here')"],
])('under %s, a package with a %s is not blamed for %s', async ([way, loader, other]) => {
  const { result, cell } = await runIn(way, 'empty', loader, other)
  expect(causesIn(result)).toEqual([])
  expect(cell).toMatchObject({ outcome: 'exited', codedNotices: [{ code: 'failed-loads' }] })
})

test.for(['finder', 'lazy'])('a bundled package with a %s loader is named, and kept out it loads', async (loader) => {
  const cwd = unloadable('healthy', loader, { 'source.cjs': "require('fast').answer()" })
  const run = async (...external) => {
    const options = { entryPoints: ['source.cjs'], outfile: 'main.cjs', platform: 'node', bundle: true } as const
    await build({ ...options, absWorkingDir: cwd, external })
    return (await runCommand(cwd, MAIN)).result
  }
  const result = await run('*.node')
  expect(causesIn(result)).toEqual(['missing-binary fast'])
  expect(result.findings[0].cause.evidence).toContain('bundled into main.cjs')
  expect(result.findings[0].fixes).toMatchObject([{ text: expect.stringContaining('--external:fast') }])
  expect(await run('fast')).toMatchObject({ findings: [], cells: [{ outcome: 'passed' }] })
})

test("an error of the user's own code in a bundle is not held against the package before it", async () => {
  const source = "if (process.env.NEVER) require('fast'); throw new Error('No native speaker was found')"
  const cwd = unloadable('healthy', 'finder', { 'source.cjs': source })
  await build({ entryPoints: ['source.cjs'], outfile: 'main.cjs', platform: 'node', bundle: true, absWorkingDir: cwd })
  expect(causesIn((await runCommand(cwd, MAIN)).result)).toEqual([])
})

test('a package for this platform that `import()` does not find is a missing binary', async () => {
  const cwd = unloadable('absent', 'split', {
    'node_modules/fast/index.mjs': "await import('fast-' + process.platform + '-' + process.arch)",
    'a.mjs': "import 'fast/index.mjs'",
  })
  expect(causesIn((await runCommand(cwd, ['node', 'a.mjs'])).result)).toEqual(['missing-binary fast'])
})

test('a failed load that the script catches and does not print is only suspected', async () => {
  const cwd = unloadable('empty', 'misworded', { 'a.cjs': `try { ${USE} } catch { process.exitCode = 1 }` })
  const { result } = await runCommand(cwd, ['node', 'a.cjs'])
  expect(result.findings).toMatchObject([{ cause: { code: 'damaged-binary', suspected: true } }])
})

test.for([
  ['package-lock.json', '{}', 'rm -rf node_modules package-lock.json && npm install --include=optional'],
  ['package-lock.json', `"node_modules/fast-linux-${process.arch}"`, 'npm install --include=optional'],
  ['pnpm-lock.yaml', '', 'pnpm install --force --config.optional=true'],
  ['yarn.lock', '# yarn lockfile v1', 'yarn install --force'],
  ['bun.lock', '', 'bun install --force'],
])('with %s holding %j, the command is %s', async ([lockfile, text, command]) => {
  const { result } = await runCommand(unloadable('absent', 'split', { [lockfile]: text }), MAIN)
  expect(result.findings[0].fixes[0]).toMatchObject({ kind: 'install', command })
})

test('the finding only explains, but a crash while loading is a fault', async () => {
  const exec = (cwd) =>
    isomatrix(['exec', '--reporter', 'json', '--', 'sh', '-c', 'node main.cjs 2>&1; exit 7'], { cwd })
  const [explained, crashed] = await Promise.all(
    ['empty', 'cut short'].map((binary) => exec(unloadable(binary, 'plain'))),
  )
  expect(explained.exitCode).toBe(7)
  expect(JSON.parse(explained.stderr).findings).toMatchObject([{ outcome: null, fails: false }])
  expect(crashed.exitCode).toBe(1)
  expect(JSON.parse(crashed.stderr).findings).toMatchObject([{ outcome: 'crashed', fails: true }])
})

test('a fallback in a command that passes is one line', async () => {
  const { exitCode, stderr } = await isomatrix(['exec', '--', ...MAIN], { cwd: unloadable('for Node 16', 'fallback') })
  expect(stderr).toMatch(/^isomatrix: No crash or hang seen\. fast did not load its binary \(wrong-abi\)[^\n]*$/)
  expect(exitCode).toBe(0)
})
