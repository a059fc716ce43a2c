// What tests write in the project never reaches it, under an overlay or in a copy.
import {
  chmodSync,
  copyFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { execa } from 'execa'
import { describe, expect, test, vi } from 'vitest'
import { runJobs } from '../../../../harness/api/jobs/run-jobs.js'
import { ProjectCopy } from '../../../../harness/trial/view/copy.js'
import { projectsAround } from '../../../../harness/trial/view/projects.js'
import { CLI, cleanEnv, fixture, isomatrix, isomatrixJson, project } from '../../../support/cli.js'
import { sandbox } from '../../../support/containment.js'
import { addonProject, check } from '../../check/support.js'

const ONE_CALL = ['--mode', 'serial', '--workers', '1', '--iterations', '1']
const FILES = { 'package.json': '{}', 'settings.json': 'mine', 'data/kept': 'mine' }
const app = (files) => realpathSync(project({ ...FILES, ...files }))
const read = (...parts) => readFileSync(join(...parts), 'utf8')
const intact = (cwd) => [read(cwd, 'settings.json'), readdirSync(join(cwd, 'data'))]
const INTACT = ['mine', ['kept']]

/** Fails unless it finds the project as the user left it, and then wrecks it. */
const WRECK = `const fs = require('node:fs')
  const wreck = () => {
    require('node:assert').deepEqual([fs.readFileSync('settings.json', 'utf8'), fs.readdirSync('data')], ['mine', ['kept']])
    fs.writeFileSync(__dirname + '/settings.json', 'test')
    fs.rmSync('data/kept')
    fs.writeFileSync('data/new', '')
  }`

describe.for(['', 'copy'])('with ISOMATRIX_VIEW=%j', (ISOMATRIX_VIEW) => {
  const env = { ISOMATRIX_VIEW }

  test('each baseline and trial finds the project whole, and leaves it so', async () => {
    const cwd = app({ 'w.cjs': `${WRECK}; module.exports = () => (wreck(), [process.cwd(), __filename])` })
    const args = ['run', 'w.cjs', ...ONE_CALL, '--repeat', '4', '--jobs', '2']
    const { result } = await isomatrixJson(args, { cwd, env })
    expect([result.cells[0].message, result.ok, intact(cwd)]).toEqual([null, true, INTACT])
  })

  test('so does a command, and a compiled workload', async () => {
    const config = { commands: { tests: ['node', 't.cjs'] }, workloads: ['w.cts'], repeat: 2, compare: false }
    const cwd = app({
      't.cjs': `${WRECK}; wreck()`,
      'w.cts': `${WRECK}; module.exports = (): void => wreck()`,
      'isomatrix.config.json': JSON.stringify({ ...config, modes: ['serial'], workers: 1, iterations: 1 }),
    })
    const { result } = await isomatrixJson(['run'], { cwd, env })
    expect([result.cells.map(({ outcome }) => outcome), intact(cwd)]).toEqual([['passed', 'passed'], INTACT])
  })

  test("a workspace's other packages are covered, and so is a project that holds TMPDIR", async () => {
    const root = app({
      'package.json': '{"workspaces":["*"]}',
      'lib/index.js': "module.exports = () => require('node:fs').writeFileSync(__dirname + '/state', 'test')",
      'lib/state': 'mine',
      'node_modules/.keep': '',
      'tmp/.keep': '',
      'web/package.json': '{}',
      'web/w.cjs': `module.exports = (ctx) => {
        require('lib')()
        require('node:fs').writeFileSync('../settings.json', 'test')
        require('node:fs').writeFileSync(ctx.artifactDir + '/note', '')
      }`,
    })
    symlinkSync('../lib', join(root, 'node_modules/lib'))
    const options = { cwd: join(root, 'web'), env: { ...env, TMPDIR: join(root, 'tmp') } }
    const { result } = await isomatrixJson(['run', 'w.cjs', ...ONE_CALL], options)
    expect(result.cells[0]).toMatchObject({ outcome: 'passed', artifacts: [{ bytes: 0 }] })
    expect([read(root, 'lib/state'), intact(root), readdirSync(join(root, 'tmp'))]).toEqual(['mine', INTACT, ['.keep']])
  })

  test("so are tools' caches among the packages, and a folder that is named like ours", async () => {
    const files = ['node_modules/.vite/vitest/results.json', 'node_modules/.cache/ava/a', 'isomatrix-config/a']
    const cwd = app({
      ...Object.fromEntries(files.map((file) => [file, 'mine'])),
      'w.cjs': `module.exports = () => ${JSON.stringify(files)}.forEach((file) => require('node:fs').truncateSync(file))`,
    })
    const { result } = await isomatrixJson(['run', 'w.cjs', ...ONE_CALL, '--no-compare'], { cwd, env })
    expect([result.ok, ...files.map((file) => read(cwd, file))]).toEqual([true, 'mine', 'mine', 'mine'])
  })

  test('a report shows the real paths', async () => {
    const cwd = app({
      'w.cjs': "module.exports = () => { console.log(__filename); require('./a.node').abortNow() }",
      'w.mjs': 'export default () => { throw new Error(import.meta.url) }',
    })
    copyFileSync(fixture('build/faults.node'), join(cwd, 'a.node'))
    const run = (file) => isomatrixJson(['run', file, ...ONE_CALL, '--no-compare'], { cwd, env })
    const [crashed, threw] = await Promise.all([run('w.cjs'), run('w.mjs')])
    expect(crashed.result.cells[0]).toMatchObject({ outcome: 'crashed', stdout: `${cwd}/w.cjs\n` })
    expect(crashed.stdout).toContain(`"${cwd}/a.node"`)
    expect(threw.result.cells[0].message).toContain(pathToFileURL(join(cwd, 'w.mjs')).href)
    expect(crashed.stdout + threw.stdout).not.toMatch(/isomatrix-\w+\/\d+\//)
  })

  test('a run that is killed leaves the project whole, and nothing else', async () => {
    const box = sandbox()
    const ready = join(project(), 'ready')
    const source = `${WRECK}; module.exports = () => { wreck(); fs.writeFileSync(${JSON.stringify(ready)}, ''); for (;;); }`
    const cwd = app({ 'w.cjs': source })
    const runner = isomatrix(['run', 'w.cjs', ...ONE_CALL], { cwd, env: { ...box.env, ...env } })
    await vi.waitUntil(() => existsSync(ready), { timeout: 120_000 })
    runner.kill('SIGKILL')
    await expect.poll(() => [box.processes(), box.files()], { timeout: 120_000 }).toEqual([[], []])
    expect(intact(cwd)).toEqual(INTACT)
  })
})

test.for([
  ['a workload', ['w.cjs']],
  ['tests', ['--', 'node', '-e', "require('./w.cjs')()"]],
])('a check of %s that is killed leaves no folder', async ([, words]) => {
  const box = sandbox()
  const ready = join(project(), 'ready')
  const source = `require('addon'); module.exports = () => { require('node:fs').writeFileSync(${JSON.stringify(ready)}, ''); for (;;); }`
  const runner = check(addonProject('ordinary-fixed', { 'w.cjs': source }), ['addon', ...words], box.env)
  await vi.waitUntil(() => existsSync(ready), { timeout: 120_000 })
  expect(new Set(box.files().map((name) => statSync(join(box.env.TMPDIR, name)).mode & 0o777))).toEqual(
    new Set([0o700]),
  )
  runner.kill('SIGKILL')
  await expect.poll(() => [box.processes(), box.files()], { timeout: 30_000 }).toEqual([[], []])
})

test('what is mounted in the project is seen, and stays whole', async ({ skip }) => {
  skip((await execa('unshare', ['-rm', 'true'], { reject: false })).failed, 'user namespaces are not allowed here')
  const cwd = app({ 'w.cjs': `${WRECK}; module.exports = wreck` })
  rmSync(join(cwd, 'data/kept'))
  const script = 'mount -t tmpfs none data && touch data/kept && "$@" >&2 && ls data'
  const command = ['-rm', 'sh', '-c', script, 'sh', process.execPath, CLI, 'run', 'w.cjs', ...ONE_CALL]
  expect((await execa('unshare', command, { cwd, env: cleanEnv(), extendEnv: false })).stdout).toBe('kept')
})

test('exec, a job and ISOMATRIX_VIEW=off write to the project itself', async () => {
  const [one, two, three] = [1, 2, 3].map(() =>
    app({ 'w.cjs': "(module.exports = () => require('node:fs').writeFileSync(__dirname + '/settings.json', 'new'))" }),
  )
  await isomatrix(['exec', '--', 'node', '-e', "require('./w.cjs')()"], { cwd: one })
  await runJobs([{ id: 'write', module: join(two, 'w.cjs') }])
  await isomatrix(['run', 'w.cjs', ...ONE_CALL], { cwd: three, env: { ISOMATRIX_VIEW: 'off' } })
  expect([one, two, three].map((cwd) => read(cwd, 'settings.json'))).toEqual(['new', 'new', 'new'])
})

test('a copy follows the project, and is repaired after any change to it', () => {
  const root = app({ 'node_modules/big/index.js': '', 'target/CACHEDIR.TAG': '', gone: '' })
  const copy = new ProjectCopy(realpathSync(project()))
  const mirror = copy.place(root)
  copy.refresh(projectsAround([root]))
  expect(['node_modules/big', 'target', 'data'].map((name) => realpathSync(join(mirror, name)))).toEqual([
    join(root, 'node_modules/big'),
    join(root, 'target'),
    join(mirror, 'data'),
  ])
  writeFileSync(join(mirror, 'settings.json'), 'same')
  rmSync(join(mirror, 'data'), { recursive: true })
  symlinkSync(join(root, 'node_modules'), join(mirror, 'data'))
  mkdirSync(join(mirror, 'locked'))
  chmodSync(join(mirror, 'locked'), 0)
  rmSync(join(root, 'gone'))
  writeFileSync(join(root, 'package.json'), '{ }')
  copy.refresh(projectsAround([root]))
  expect([intact(mirror), read(mirror, 'package.json')]).toEqual([INTACT, '{ }'])
  expect([readdirSync(mirror), readdirSync(join(root, 'node_modules'))]).toEqual([readdirSync(root), ['big']])
})

test('where there are no links, installed packages are copied too', () => {
  const root = app({ 'node_modules/big/index.js': 'code' })
  const copy = new ProjectCopy(realpathSync(project()), false)
  copy.refresh(projectsAround([root]))
  const file = join(copy.place(root), 'node_modules/big/index.js')
  expect([realpathSync(file), read(file), intact(copy.place(root))]).toEqual([file, 'code', INTACT])
})

test("in a copy, Plug'n'Play finds each package at its real path", () => {
  const unplugged = '.yarn/unplugged/a/node_modules/a/index.js'
  const root = app({ [unplugged]: '', '.pnp.data.json': '{ "packageLocation": "../cache/b.zip/" }' })
  const copy = new ProjectCopy(realpathSync(project()))
  const mirror = copy.place(root)
  copy.refresh(projectsAround([root]))
  const { packageLocation } = JSON.parse(read(mirror, '.pnp.data.json'))
  expect(join(mirror, packageLocation)).toBe(join(root, '../cache/b.zip/'))
  expect(realpathSync(join(mirror, unplugged))).toBe(join(mirror, unplugged))
})

test('of the home folder, only the files directly in it are copied', async () => {
  const home = realpathSync(
    project({
      'settings.json': 'mine',
      'photos/one': '',
      'w.cjs': `const fs = require('node:fs')
        module.exports = () => { fs.writeFileSync('settings.json', 'test'); console.log(fs.lstatSync('photos').isSymbolicLink()) }`,
    }),
  )
  const options = { cwd: home, env: { HOME: home, ISOMATRIX_VIEW: 'copy' } }
  const { result } = await isomatrixJson(['run', 'w.cjs', ...ONE_CALL], options)
  expect([result.cells[0].stdout, read(home, 'settings.json')]).toEqual(['true\n', 'mine'])
})
