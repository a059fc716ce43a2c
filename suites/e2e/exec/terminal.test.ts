// `exec` on a real pseudo-terminal, under a shell with job control.
import { expect, test } from 'vitest'
import { packageWithout } from '../reference/support.js'
import { FAULTS, reader, recordedCell, startExec, terminal } from './support.js'

const PROGRAM = `
let interrupts = 0
process.on('SIGINT', () => console.log('interrupt', ++interrupts, '.'))
process.on('SIGCONT', () => console.log('continued'))
require('readline').createInterface({ input: process.stdin, terminal: false }).on('line', (line) => {
  console.log('read', line, 'after', interrupts + '')
  if (line === 'end') process.exit(5)
})
require('fs').closeSync(require('fs').openSync('/dev/tty', 'r'))
console.log('terminal', [0, 1, 2].map(require('tty').isatty).join(), String(process.stdout.hasColors()))`

test.for([
  ['traced', () => ({})],
  ['untraced', () => ({ ISOMATRIX_TRACE: 'off' })],
  ['with no warden', () => ({ EXEC: `node ${packageWithout('native')}/dist/cli.js exec --` })],
])('%s, the command has the terminal, and gets each Ctrl-C once and Ctrl-Z', async ([, env]) => {
  const shell = terminal(
    { 'program.js': PROGRAM },
    { ...env(), FORCE_COLOR: undefined, NO_COLOR: undefined, CI: undefined },
  )
  shell.type('$EXEC node program.js\n')
  await shell.until('terminal true,true,true true')
  for (const count of [1, 2]) {
    shell.type('\x03')
    await shell.until('interrupt ')
    shell.type(`line${count}\n`)
    await shell.until(`read line${count} after ${count}`)
  }
  shell.type('\x1a')
  await shell.until('Stopped')
  await shell.until('prompt> ')
  shell.type('fg; echo "code $?"\n')
  await shell.until('continued')
  shell.type('end\n')
  await shell.until('read end after 2')
  await shell.until('code 5')
})

test('Ctrl-C ends a shell script, and a crash from before it is still reported', async () => {
  const shell = terminal({ 'test.sh': `node -e '${FAULTS}.segfault()'; echo waiting; sleep 600; echo not-reached` })
  shell.type('$EXEC sh test.sh\n')
  await shell.until('waiting')
  shell.type('\x03')
  await shell.until('prompt> ')
  expect([recordedCell(shell.cwd).outcome, shell.text().includes('not-reached')]).toEqual(['crashed', false])
})

test('a signal to the runner alone is passed on, and no further repeat starts', async () => {
  const { child, finished } = startExec(['sh', '-c', 'echo ready; exec sleep 600'], { flags: ['--repeat', '3'] })
  await reader(child.stdout).until('ready')
  child.kill('SIGTERM')
  const run = await finished
  expect([run.exitCode, run.stdout, run.stderr]).toEqual([143, 'ready', 'isomatrix: Interrupted by SIGTERM.'])
})
