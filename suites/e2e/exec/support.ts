import { join } from 'node:path'
import { execa } from 'execa'
import { onTestFailed, onTestFinished } from 'vitest'
import { readRecord } from '../../../harness/record/read.js'
import { CLI, cleanEnv, fixture, isomatrix, project } from '../../support/cli.js'
import { needProgram } from '../../support/programs.js'

/** JavaScript that gives the addon with one fault in each function. */
export const FAULTS = `require(${JSON.stringify(fixture('build/faults.node'))})`

/** Starts `exec`. Its `finished` has the recorded `cell` too. */
export function startExec(command, { flags = [], cwd = project(), ...options } = {}) {
  const child = isomatrix(['exec', ...flags, '--', ...command], { cwd, ...options })
  onTestFinished(() => void child.kill('SIGKILL'))
  const finished = child.then((run) => ({ ...run, cwd, cell: recordedCell(cwd) }))
  return { child, finished }
}

export const exec = (command, options) => startExec(command, options).finished
export const node = (code, options) => exec(['node', '-e', code], options)
export const recordedCell = (cwd) => readRecord(join(cwd, '.isomatrix/runs/latest')).result.cells[0]

/** Collects a stream. `until` waits for a text that comes after the one that it last found. */
export function reader(stream) {
  let [text, from] = ['', 0]
  stream.on('data', (chunk) => {
    text += chunk
  })
  onTestFailed(() => console.log(text))
  const until = async (wanted) => {
    while (!text.includes(wanted, from)) {
      if (stream.readableEnded) throw new Error(`No ${JSON.stringify(wanted)} in:\n${text}`)
      await new Promise((resolve) => setTimeout(resolve, 20))
    }
    from = text.indexOf(wanted, from) + wanted.length
  }
  return { until, text: () => text }
}

/** An interactive shell on a real pseudo-terminal, in which `$EXEC` starts `isomatrix exec --`. */
export function terminal(files, env = {}) {
  const cwd = project(files)
  const child = execa(needProgram('script'), ['-qefc', 'PS1="prompt> " bash --norc --noprofile -i', '/dev/null'], {
    cwd,
    env: cleanEnv({ EXEC: `node ${CLI} exec --`, HISTFILE: '/dev/null', TERM: 'xterm', ...env }),
    extendEnv: false,
    reject: false,
  })
  onTestFinished(() => void child.kill('SIGKILL'))
  return { cwd, type: (keys) => child.stdin.write(keys), ...reader(child.stdout) }
}
