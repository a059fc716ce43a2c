// A command does the same bare and under `exec`.
import { chmodSync, copyFileSync, existsSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { execa } from 'execa'
import { describe, expect, test } from 'vitest'
import { findProgram } from '../../../harness/host/programs.js'
import { CLI, cleanEnv, project } from '../../support/cli.js'
import { needProgram } from '../../support/programs.js'
import { exec, reader, startExec } from './support.js'

const IGNORED = 'grep -E "^Sig(Ign|Blk)" /proc/self/status'
const DESCRIPTORS = 'ls /proc/self/fd'
/** Waits until the command has made the file `up`. */
const UP = 'until [ -e up ]; do sleep .02; done'
const trapping = (signal) =>
  `sh -c 'trap "echo got" ${signal}; : >up; until [ -e end ]; do sleep .02; done' >out & ${UP}`
const GOT = 'until [ -s out ]; do sleep .02; done; sleep .3; : >end; wait $!; cat out'

/** Lines for bash, in which `$X` is nothing or `isomatrix exec --`. */
const SCRIPTS = {
  'exit code': `$X sh -c 'exit 42'`,
  'death by a signal': `$X sh -c 'kill -TERM $$'`,
  'awkward arguments': `$X printf '[%s]' '' ' ' '*' '$HOME' -- --help $'a\\nb' é`,
  'bytes in arguments': `$X printf '[%s]' $'a\\xffb' $'a\\xfeb' $'\\xe2\\x82' $'\\xed\\xa0\\x80'`,
  'bytes in variables': `env A=$'\\xff1' $'B\\xfe=2' C= $X env | grep -a '^[ABC].\\?=' | sort`,
  'bytes in PATH': `PATH=$PATH:$'/\\xff' $X printenv PATH | tail -c 3`,
  'bytes in the folder': `mkdir $'\\xff'; cd $'\\xff'; $X pwd -P | tail -c 3`,
  "a script's own path": `printf '#!/bin/sh\\necho $0' >s; chmod +x s; $X ./s`,
  'binary input': `printf '\\0\\377\\r\\n' | $X cat`,
  'the place in an input file': `printf 'a\\nb\\nc\\n' >f; { read; $X sh -c 'read x; echo $x'; cat; } <f`,
  'appended output': `echo 1 >f; $X echo 2 >>f; cat f`,
  'a reader that leaves': `$X yes | head -n1; echo "\${PIPESTATUS[0]}"`,
  'no other descriptor': `$X ${DESCRIPTORS}`,
  'descriptor 3': `$X sh -c 'echo hi >&3' 3>f; cat f`,
  'scattered descriptors': `$X ${DESCRIPTORS} 4</dev/null 7>f 9<>g 20<f 23<f 200>h`,
  'a copy of a pipe': `$X sh -c 'echo hi >&5' 5>&1 | cat`,
  'process substitution': `$X cat <(echo a) <(echo b)`,
  'both ends of a pipe': `exec 3< <(:); exec 4>/proc/self/fd/3; $X sh -c 'echo job >&4; head -n1 <&3'`,
  'a lock on a descriptor': `{ $X flock 9; flock -n f echo free; } 9>f`,
  umask: `umask 027; $X sh -c umask`,
  'soft limits': `ulimit -Sn 256 -Ss 4096 -Sc 0 -St 500; $X cat /proc/self/limits`,
  'hard limits': `(ulimit -n 300; $X cat /proc/self/limits)`,
  niceness: `nice -n 3 $X nice`,
  'the process group': `[ $($X cut -d' ' -f5,6 /proc/self/stat | tr ' ' -) = $(cut -d' ' -f5,6 /proc/$$/stat | tr ' ' -) ]`,
  'no ignored signal': `$X ${IGNORED}`,
  nohup: `nohup $X ${IGNORED}`,
  'signals that a script ignores': `trap '' HUP INT TERM USR1 USR2 PIPE ALRM; $X ${IGNORED}`,
  'the background of a script': `$X ${IGNORED} & wait`,
  'SIGHUP under nohup': `nohup $X sh -c ': >up; sleep .5; echo finished' & ${UP}; kill -HUP $!; wait $!`,
  'SIGUSR1 to the process': `$X ${trapping('USR1')}; kill -USR1 $!; ${GOT}`,
  'SIGALRM to the process': `$X ${trapping('ALRM')}; kill -ALRM $!; ${GOT}`,
  'SIGUSR2 to the group': `set -m; $X ${trapping('USR2')}; kill -USR2 -$!; ${GOT}`,
  'death by SIGUSR2': `$X sh -c ': >up; exec sleep 60' & ${UP}; kill -USR2 $!; wait $!`,
  'a removed record': `$X sh -c 'rm -rf .isomatrix; exit 3'`,
  'no place for a record': `: >.isomatrix; $X sh -c 'echo ran; exit 5'`,
  strace: `$X strace -qq -e trace=exit_group -o /dev/stdout sh -c 'exit 6'`,
  'a debugger under a shell': `$X sh -c 'gdb -nx -q -batch -ex run -ex "p \\$_exitcode" /bin/false | tail -n1'`,
}

test.concurrent.for(Object.entries(SCRIPTS))('%s', async ([, script], { expect, onTestFinished, skip }) => {
  for (const program of ['strace', 'gdb'])
    skip(script.includes(program) && !findProgram(program), `${program} is not installed`)
  const run = async (X) => {
    const cwd = project({}, onTestFinished)
    symlinkSync(CLI, join(cwd, 'isomatrix'))
    const env = cleanEnv({ X: X && `${cwd}/isomatrix ${X}`, LC_ALL: 'C' })
    const options = { cwd, env, extendEnv: false, reject: false, stdin: 'ignore', encoding: 'latin1' } as const
    const { stdout, stderr, exitCode } = await execa('bash', ['--norc', '-c', `${script}\nexit $?`], options)
    return { stdout, exitCode, isReported: /^isomatrix: No crash or hang seen/m.test(stderr) }
  }
  const bare = await run('')
  expect(bare.exitCode).not.toBe(127)
  expect(await run('exec --')).toEqual({ ...bare, isReported: true })
})

test('a signal that is no interrupt stops no repeat', async () => {
  const script = `[ -e again ] && exit; : >again; trap 'kill $!; exit' USR1; sleep 60 & echo ready; wait`
  const { child, finished } = startExec(['sh', '-c', script], { flags: ['--repeat', '2'] })
  await reader(child.stdout).until('ready')
  child.kill('SIGUSR1')
  const { exitCode, cell } = await finished
  expect([exitCode, cell.trials.total]).toEqual([138, 2])
})

test('a lost record is said, and hides no crash', async () => {
  const cwd = project()
  const command = [CLI, 'exec', '--', 'sh', '-c', 'rm -r .isomatrix; kill -SEGV $$']
  const { exitCode, stderr } = await execa(process.execPath, command, { cwd, reject: false })
  expect([exitCode, stderr]).toEqual([1, expect.stringMatching(/SIGSEGV[\s\S]*Could not record the run/)])
  expect([stderr.includes('recorded in'), existsSync(join(cwd, '.isomatrix'))]).toEqual([false, false])
})

test('a full stderr does not change the exit code', async () => {
  const { exitCode } = await execa('sh', ['-c', '"$0" exec true 2>/dev/full', CLI], { cwd: project(), reject: false })
  expect(exitCode).toBe(0)
})

describe('a program that cannot work while it is traced', () => {
  test('AddressSanitizer passes a healthy program and finds a leak, and is traced if it looks for none', async () => {
    const source = '#include <stdlib.h>\nint main(int n) { for (int i = 1; i < n * n * n; i++) malloc(9); }'
    const cwd = project({ 'a.c': source })
    await execa('cc', ['-w', '-fsanitize=address', 'a.c'], { cwd })
    const healthy = await exec(['sh', '-c', './a.out; exit $?'], { cwd })
    expect([healthy.exitCode, healthy.stderr]).toEqual([0, expect.stringContaining('"a.out" ran untraced')])
    const leaking = await exec(['./a.out', 'leak'], { cwd })
    expect([leaking.exitCode, leaking.stderr]).toEqual([1, expect.stringContaining('detected memory leaks')])
    const traced = await exec(['./a.out'], { cwd, env: { ASAN_OPTIONS: 'detect_leaks=0' } })
    expect([traced.exitCode, traced.cell.notices]).toEqual([0, []])
  })

  test('is still ended at the timeout, and its siblings are still watched', async () => {
    const script = `sh -c 'kill -SEGV $$'; ${needProgram('strace')} -o /dev/null sh -c 'echo $$; exec sleep 60'; :`
    const { cell, stdout } = await exec(['sh', '-c', script], { flags: ['--timeout', '1s'] })
    expect(cell.faults.map(({ outcome }) => outcome).sort()).toEqual(['crashed', 'timed-out'])
    expect(existsSync(`/proc/${Number.parseInt(stdout, 10)}`)).toBe(false)
  })

  // Only root can make a file that belongs to another user, and from root the kernel would withhold nothing.
  test.runIf(process.getuid?.() === 0)('a setuid program gains its rights', async () => {
    const cwd = project()
    chmodSync(cwd, 0o755)
    copyFileSync(needProgram('id'), join(cwd, 'id'))
    chmodSync(join(cwd, 'id'), 0o4755)
    const command = [CLI, 'exec', '--', 'sh', '-c', './id -u; ./id -ru']
    // This lets the other user read the package and Node, wherever they are.
    const reading = ['--inh-caps=+dac_read_search', '--ambient-caps=+dac_read_search']
    const asNobody = ['--reuid=65534', ...reading, process.execPath, ...command]
    const { stdout, stderr } = await execa(needProgram('setpriv'), asNobody, { cwd, env: { TMPDIR: '/tmp' } })
    expect([stdout, stderr]).toEqual(['0\n65534', expect.stringContaining('"id" ran untraced')])
  })
})
