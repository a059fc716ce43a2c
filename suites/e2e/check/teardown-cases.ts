import { join } from 'node:path'
import { execa } from 'execa'
import { addonProject, fixtureText } from './support.js'

const ASAN = ['--sanitizer', 'address']

/** `calls` is a workload in fixtures/causes. `says` holds with and without symbols, and `names` only with them. */
export const TEARDOWN_CASES = [
  { cause: 'teardown-order', mode: 'terminate', says: /a finalizer at addon\.node/, names: /~Database/ },
  { cause: 'freed-shared-state', mode: 'main-first', says: /after worker 0 had ended/, names: /square/ },
  {
    cause: 'freed-shared-state',
    binary: 'freed-shared-state-asan',
    mode: 'main-first',
    flags: ASAN,
    says: /its finalizer freed memory in addon\.node/,
    names: /leave \(freed-shared-state\.c:\d+\)/,
  },
  {
    cause: 'memory-error',
    binary: 'heap-overflow-asan',
    calls: 'heap-overflow',
    mode: 'serial',
    flags: ASAN,
    says: /heap-buffer-overflow in addon\.node/,
    names: /dashes/,
  },
  {
    cause: 'held-open',
    mode: 'threads',
    says: /worker \d is kept alive by 1 thread-safe function of addon 1\.2\.3 whose callback is addon\.node/,
    names: /CallJS/,
  },
  {
    cause: 'held-open',
    binary: 'held-by-handle',
    calls: null,
    mode: 'serial',
    says: /the process is kept alive by 1 libuv async handle of addon 1\.2\.3/,
    names: /on_wake \(held-by-handle\.c:\d+\)/,
  },
  {
    cause: 'throw-during-teardown',
    binary: 'panic-during-teardown',
    mode: 'terminate',
    says: /panicked at .*PendingException/,
    names: /panic-during-teardown\.rs/,
  },
].map((each) => ({ binary: each.cause, calls: each.cause, flags: [], ...each }))

export async function projectOf({ binary, calls }, { fixed = false, strip = false } = {}) {
  const workload = calls ? fixtureText(`causes/${calls}.cjs`) : "require('addon')\nmodule.exports = () => 1\n"
  const cwd = addonProject(fixed ? `${binary}-fixed` : binary, { 'calls.cjs': workload })
  if (strip) await execa('strip', [join(cwd, 'node_modules/addon/addon.node')])
  return cwd
}
