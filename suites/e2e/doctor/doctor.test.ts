// doctor gives the true reason for whatever is missing. Each package here is a real copy with one thing wrong.
import { chmodSync, cpSync, readFileSync, renameSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { execa } from 'execa'
import { expect, test } from 'vitest'
import { binaryPlatform, PLATFORM } from '../../../harness/host/paths.js'
import { portabilityProblems } from '../../../scripts/release/portability.mjs'
import { CLI, cleanEnv, project, ROOT } from '../../support/cli.js'

async function doctor(cli, wrapper = 'env', ...flags) {
  return (await execa(wrapper, [process.execPath, cli, 'doctor', ...flags], { env: cleanEnv(), extendEnv: false }))
    .stdout
}

function doctorAfter(change) {
  const root = project()
  for (const name of ['package.json', 'dist']) cpSync(join(ROOT, name), join(root, name), { recursive: true })
  symlinkSync(join(ROOT, 'node_modules'), join(root, 'node_modules'))
  change(join(root, 'dist/native', binaryPlatform()))
  return doctor(join(root, 'dist/cli.js'), 'env', '--all')
}

const problemOf = (name, report) => new RegExp(`^  ✗ ${name} .*\\n +(.*)`, 'm').exec(report)?.[1] ?? null
const NATIVE = ['stacks', 'leftovers', 'memory', 'Node-API', 'os-fork']

test('with nothing wrong, it says so first, and leaves out the reference layers', async () => {
  const report = await doctor(CLI)
  expect(report).toMatch(/^exec, check and scan can see everything here: node /)
  expect(report.match(/(?<=[✓✗] )\S+/g)).toEqual(['stacks', 'deadlocks', 'leftovers', 'memory', 'Node-API'])
  expect(report).not.toContain('✗')
})

test.for([
  [`${PLATFORM}-musl`, 'has it for musl, and this system uses glibc'],
  ['linux-s390x', `has it for linux-s390x, but not for ${PLATFORM}`],
])('binaries for %s', async ([other, reason]) => {
  const report = await doctorAfter((folder) => renameSync(folder, join(folder, '..', other)))
  for (const name of NATIVE) expect(problemOf(name, report)).toContain(reason)
})

test('addons that need a newer glibc, and a warden that may not be run', async () => {
  const report = await doctorAfter((folder) => {
    chmodSync(join(folder, 'isomatrix-warden'), 0o644)
    for (const file of ['process.node', 'isomatrix-watcher.so'].map((name) => join(folder, name))) {
      writeFileSync(file, readFileSync(file, 'latin1').replace(/\0GLIBC_2\.\d\d\0/, '\0GLIBC_2.99\0'), 'latin1')
    }
  })
  for (const name of ['Node-API', 'os-fork']) expect(problemOf(name, report)).toContain('built for glibc 2.99 or later')
  expect(problemOf('leftovers', report)).toContain('executable bit')
})

test('seccomp denies ptrace', async () => {
  const deny = join(project(), 'deny')
  await execa('cc', [join(ROOT, 'suites/e2e/run/containment/deny.c'), '-o', deny])
  const report = await doctor(CLI, deny)
  expect([problemOf('leftovers', report), problemOf('stacks', report)]).toEqual([
    null,
    expect.stringMatching(/seccomp/),
  ])
  expect(report).toMatch(/^exec, check and scan work here, but cannot see everything \(stacks\)/)
})

test('the release refuses a binary that would not run everywhere', async () => {
  // gettid came with glibc 2.30.
  const cwd = project({
    'old.c': 'int getpid(void); int main(void) { return getpid(); }',
    'new.c': 'int gettid(void); int main(void) { return gettid(); }',
  })
  const built = async (output, ...flags) => {
    await execa('cc', [...flags, '-o', output], { cwd })
    return join(cwd, output)
  }
  const old = await built('old.node', 'old.c', '-shared', '-fPIC')
  const other = process.arch === 'x64' ? 'linux-arm64' : 'linux-x64'
  expect(portabilityProblems(old, PLATFORM)).toEqual([])
  expect(portabilityProblems(old, other)).toEqual([expect.stringMatching(/^is not for /)])
  expect(portabilityProblems(old, `${PLATFORM}-musl`)).toEqual([expect.stringMatching(/^needs libc\.so\.6/)])
  const recent = await built('new.node', 'new.c', '-shared', '-fPIC')
  expect(portabilityProblems(recent, PLATFORM)).toEqual(['needs glibc 2.30, over 2.28'])
  expect(portabilityProblems(await built('dynamic', 'old.c'), PLATFORM)[0]).toMatch(/should be static/)
  expect(portabilityProblems(await built('static', 'new.c', '-static'), PLATFORM)).toEqual([])
})
