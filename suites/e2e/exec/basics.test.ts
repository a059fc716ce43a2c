// `exec` leaves a command as it is, and reports any crash among its processes.
import { chmodSync, existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { isomatrix, project, ROOT } from '../../support/cli.js'
import { docExamples } from '../../support/docs.js'
import { exec, FAULTS, node } from './support.js'

const HEALTHY = 'isomatrix: No crash or hang seen.'

test('a command from node_modules/.bin keeps its arguments, input, output and exit code', async () => {
  const cwd = project({ 'node_modules/.bin/tool': 'printf "[%s]" "$@"; cat; echo own >&2; exit 7' })
  chmodSync(join(cwd, 'node_modules/.bin/tool'), 0o755)
  const run = await isomatrix(['exec', 'tool', '$HOME *', '--repeat', '--', ''], { cwd, input: 'typed' })
  expect([run.exitCode, run.stdout]).toEqual([7, '[$HOME *][--repeat][--][]typed'])
  expect(run.stderr).toBe(`own\n${HEALTHY} The command exited with code 7.`)
})

test('output larger than a pipe arrives whole', async () => {
  const run = await exec(['head', '-c', '5000000', '/dev/zero'])
  expect([run.exitCode, run.stdout.length, run.stderr, run.cell.id]).toEqual([0, 5e6, HEALTHY, 'default/command/head'])
})

test.for([
  ['no-such-program', /"no-such-program" was not found/],
  ['npm test', /No shell reads the command/],
  ['test.js', /Put its interpreter first/],
])('refuses %s', async ([name, message]) => {
  const cwd = project({ 'test.js': '' })
  const run = await isomatrix(['exec', '--', name], { cwd })
  expect([run.exitCode, run.stderr]).toEqual([2, expect.stringMatching(message)])
  expect(existsSync(join(cwd, '.isomatrix'))).toBe(false)
})

test('a crash behind exit code 0 is a fault, which replay shows again and reporters keep off stdout', async () => {
  const flags = ['--reporter', 'junit=junit.xml', '--reporter', 'html=a.html', '--reporter', 'json']
  const run = await exec(['sh', '-c', `node -e '${FAULTS}.segfault()' 2>/dev/null; exit 0`], { flags })
  expect([run.exitCode, run.stdout, run.cell.outcome, run.cell.signal]).toEqual([1, '', 'crashed', 'SIGSEGV'])
  expect(run.stderr).toContain('"id": "default/command/sh"')
  expect(readFileSync(join(run.cwd, 'junit.xml'), 'utf8')).toContain('<failure')
  const again = await isomatrix(['replay', '.isomatrix/runs/latest'], { cwd: run.cwd })
  expect([again.exitCode, again.stdout, again.stderr]).toEqual([1, '', expect.stringContaining('write_to_nowhere')])
})

test.for(['npm', join(ROOT, 'node_modules/.bin/pnpm')])('a crash under %s is one fault', async (manager) => {
  const scripts = { test: 'exec node crash.js' }
  const cwd = project({ 'package.json': JSON.stringify({ scripts }), 'crash.js': `${FAULTS}.segfault()` })
  const { exitCode, cell } = await exec([manager, 'test'], { cwd })
  expect([exitCode, cell.faults.length, cell.stacks.length]).toEqual([1, 1, 1])
  expect(cell.stacks[0].frames[0]).toContain('write_to_nowhere')
})

test('what a command ends on purpose is no fault, and its daemon runs on', async () => {
  const script = `sleep 60 & kill $!; sleep 60 & kill -KILL $!; yes | head -n0; sh -c 'exit 3'
    setsid sleep 60 >/dev/null 2>&1 & echo $!`
  const run = await exec(['sh', '-c', script])
  onTestFinished(() => void process.kill(Number(run.stdout)))
  expect([run.exitCode, run.stderr]).toEqual([
    0,
    `${HEALTHY} What the command left running was not watched further: sleep.`,
  ])
  expect(readFileSync(`/proc/${run.stdout}/status`, 'utf8')).toMatch(/State:\tS[\s\S]*TracerPid:\t0\n/)
})

test('a command that a plain signal ends gives 128 + n, and no alarm', async () => {
  const run = await exec(['sh', '-c', 'kill -PIPE $$'])
  expect([run.exitCode, run.stderr]).toEqual([141, `${HEALTHY} The command was ended by SIGPIPE.`])
})

test('repeats run one at a time, and a failed test does not hide a later crash', async () => {
  const script = `mkdir busy || exit 9; echo >> count; sleep 0.1; rmdir busy
    case $(wc -l < count) in 1) exit 1;; 3) kill -SEGV $$;; esac`
  const { exitCode, cell } = await exec(['sh', '-c', script], { flags: ['--repeat', '4'] })
  expect([exitCode, cell.outcome, cell.trials.outcomes]).toEqual([1, 'crashed', { exited: 1, passed: 2, crashed: 1 }])
})

test('without tracing it runs the command, and says what it could not see', async () => {
  const run = await node('console.log(1)', { env: { ISOMATRIX_TRACE: 'off' } })
  expect([run.exitCode, run.stdout]).toEqual([0, '1'])
  expect(run.stderr).toMatch(/^isomatrix: .*a crash of any process that the command started would go unseen.*$/)
})

test('the command in exec.md works', async () => {
  const examples = docExamples('exec')
  const run = await isomatrix(examples['repeat.sh'].trim().split(' ').slice(2), { cwd: project(examples) })
  expect([run.exitCode, run.stderr]).toEqual([0, expect.stringContaining('0 faults in 3 trials')])
})
