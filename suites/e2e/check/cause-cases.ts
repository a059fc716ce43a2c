// The fixture of each cause, and how to check it.
import { join } from 'node:path'
import { execa } from 'execa'
import { fixtureText } from './support.js'

export const CASES = [
  { cause: 'not-context-aware', mode: 'main-first', outcome: 'failed', workaround: /child processes/ },
  { cause: 'unloaded-code', mode: 'sequential', outcome: 'crashed', workaround: /on the main thread/ },
  { cause: 'throw-during-teardown', mode: 'terminate', outcome: 'crashed', calls: true, workaround: /calls finish/ },
  { cause: 'shared-handle', mode: 'main-first', outcome: 'crashed', calls: true, workaround: /child processes/ },
  { cause: 'teardown-deadlock', mode: 'terminate', outcome: 'deadlocked', calls: true, workaround: /calls finish/ },
  { cause: 'data-race', mode: 'threads', outcome: 'wrong-result', calls: true, workaround: /child processes/ },
  {
    cause: 'realm-mismatch',
    wrapper: 'realm-wrapper',
    mode: 'realm',
    outcome: 'failed',
    calls: true,
    workaround: /vm context/,
  },
  {
    cause: 'silent-fallback',
    binary: 'not-context-aware',
    wrapper: 'fallback-wrapper',
    mode: 'main-first',
    outcome: 'wrong-layer',
    workaround: /child processes/,
  },
]

/** Takes the names and the debug information out of a project's binary, as most packages do before publishing. */
export async function stripped(cwd) {
  await execa('strip', [join(cwd, 'node_modules/addon/addon.node')])
  return cwd
}

export function checkOf({ cause, binary = cause, wrapper, mode, calls }) {
  const workload = calls ? 'calls' : 'load'
  const id = `default/${mode}/${workload}`
  const files = {
    ...(calls && { 'calls.cjs': fixtureText(`causes/${cause}.cjs`) }),
    ...(wrapper && { 'node_modules/addon/index.js': fixtureText(`causes/${wrapper}.cjs`) }),
  }
  const args = ['addon', ...(calls ? ['calls.cjs'] : []), '--mode', mode, '--workload', workload, '--workers', '2']
  return { id, binary, files, args }
}
